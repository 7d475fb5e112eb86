package warm

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A JVM makes no archive of a class path in which a folder with files, such as
// Spark's conf, comes before a jar. So a warm start moves the folders behind the jars.
// That changes nothing as long as no file in them has the name of one in those jars.

func isFolder(entry string) bool {
	info, err := os.Stat(entry)
	return err == nil && info.IsDir()
}

func (j JVM) jars() []string { return slices.DeleteFunc(slices.Clone(j.ClassPath), isFolder) }

func (j JVM) jarsFirst() []string {
	return append(j.jars(), slices.DeleteFunc(slices.Clone(j.ClassPath), func(entry string) bool { return !isFolder(entry) })...)
}

// expand returns the jars that an entry of a class path stands for.
func expand(entry string) (jars []string) {
	dir, wild := strings.CutSuffix(entry, "*")
	if !wild {
		return []string{entry}
	}
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if strings.EqualFold(filepath.Ext(e.Name()), ".jar") {
			jars = append(jars, filepath.Join(dir, e.Name()))
		}
	}
	return jars
}

const maxResources = 10_000

// resources returns the names of the files in a folder, as a jar would name them.
func resources(dir string) (names []string, _ error) {
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if entry.Type()&fs.ModeSymlink != 0 && isFolder(filepath.Join(dir, name)) && !strings.HasPrefix(name, "..") { // those are Kubernetes's own
			return fmt.Errorf("%s links to another folder", name)
		}
		if names = append(names, name); len(names) > maxResources {
			return fmt.Errorf("it has more than %d files", maxResources)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("the folder %s on the class path: %w", dir, err)
	}
	return names, nil
}

// fingerprint changes with anything that the archive, or the safety of moving the
// folders, depends on.
func (j JVM) fingerprint() (string, error) {
	sum := sha256.New()
	fmt.Fprintf(sum, "1 %q %q %q\n", j.ClassPath, coarsen(j.Options), j.Jars)
	files := []string{j.Java, filepath.Join(j.Java, "..", "..", "lib", "modules")}
	for _, entry := range j.ClassPath {
		if !isFolder(entry) {
			files = append(files, expand(entry)...)
			continue
		}
		names, err := resources(entry)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(sum, "%q\n", names)
	}
	for _, path := range files {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(sum, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("%.12x", sum.Sum(nil)), nil
}

// coarsen lets jobs share an archive whatever their heap, but for whether it is too
// large for compressed pointers.
func coarsen(options []string) (coarse []string) {
	for _, option := range options {
		var mib int64
		if _, err := fmt.Sscanf(option, "-Xmx%dm", &mib); err != nil {
			coarse = append(coarse, option)
		} else if mib >= 32<<10 {
			coarse = append(coarse, "-Xmx32g")
		}
	}
	return coarse
}

// checkOrder returns an error if moving the folders would let a jar hide a file.
func (j JVM) checkOrder() error {
	earlier := map[string]string{}
	for _, entry := range j.ClassPath {
		if isFolder(entry) {
			names, err := resources(entry)
			if err != nil {
				return err
			}
			for _, name := range names {
				earlier[name] = entry
			}
			continue
		}
		for _, jar := range expand(entry) {
			if name := firstOf(jar, earlier); name != "" {
				return fmt.Errorf("%s is both in %s and in %s, so their order matters", name, earlier[name], jar)
			}
		}
	}
	return nil
}

func firstOf(jar string, names map[string]string) string {
	archive, err := zip.OpenReader(jar)
	if err != nil { // nor can the JVM read it
		return ""
	}
	defer archive.Close()
	for _, file := range archive.File {
		if names[file.Name] != "" {
			return file.Name
		}
	}
	return ""
}
