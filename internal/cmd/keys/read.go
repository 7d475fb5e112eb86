package main

import (
	"archive/zip"
	"bytes"
	_ "embed"
	"encoding/binary"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/slipway/slipway/internal/rig/tools"
)

//go:embed Dump.java
var dumpSource []byte

// The classes that declare these load only beside their cloud's SDK.
var cloudKey = regexp.MustCompile(`^(s3|glue|client|dynamodb|kms|adls|bigquery|gcp|rest)\.[a-z][a-z0-9_.-]+$`)

// read returns a release's rows.
func (r release) read(jars []string) (rows [][]string, _ error) {
	declaring, constants := regexp.MustCompile(r.declaring), regexp.MustCompile(r.constants)
	var classes []string
	for _, jar := range jars {
		archive, err := zip.OpenReader(jar)
		if err != nil {
			return nil, err
		}
		defer archive.Close()
		for _, file := range archive.File {
			name, isClass := strings.CutSuffix(file.Name, ".class")
			if name = strings.ReplaceAll(name, "/", "."); isClass && declaring.MatchString(name) {
				classes = append(classes, name)
			}
			if !isClass {
				continue
			}
			content, err := fs.ReadFile(archive, file.Name)
			if err != nil {
				return nil, err
			}
			for _, text := range stringsOf(content) {
				switch family, _, _ := strings.Cut(text, "."); {
				case r.constants != "" && constants.MatchString(text):
					rows = append(rows, []string{map[string]string{"spark": "spark", "hoodie": "hudi"}[family], text})
				case r.family == "iceberg" && declaring.MatchString(name) && cloudKey.MatchString(text):
					rows = append(rows, []string{r.family, text})
				}
			}
		}
	}
	declared, err := r.dump(jars, classes)
	return append(rows, declared...), err
}

func (r release) dump(jars, classes []string) (rows [][]string, _ error) {
	dir, err := os.MkdirTemp("", "slipway-keys-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "Dump.java"), dumpSource, 0o600); err != nil {
		return nil, err
	}
	spark := tools.Spark35
	if r.family == "spark" {
		spark = r.tool
	}
	classPath := strings.Join(append([]string{filepath.Join(spark.Dir(), "pyspark", "jars", "*")}, jars...), string(os.PathListSeparator))
	cmd := exec.Command("java", "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED", "-cp", classPath, "Dump.java", r.family)
	cmd.Env = append(os.Environ(), "SPARK_LOCAL_IP=127.0.0.1")
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(strings.Join(classes, "\n")), os.Stderr
	out, err := cmd.Output()
	for line := range strings.Lines(string(out)) {
		if row := strings.Split(strings.TrimSuffix(line, "\n"), "\t"); len(row) == 2+colFirst {
			rows = append(rows, row)
		}
	}
	return rows, err
}

// stringsOf returns the texts in a class file's constant pool. Scala compiles a
// concatenation to a recipe with a mark for each hole, so a text ends at the first mark.
func stringsOf(class []byte) (texts []string) {
	if !bytes.HasPrefix(class, []byte("\xca\xfe\xba\xbe")) {
		return nil
	}
	sizes := map[byte]int{3: 4, 4: 4, 5: 8, 6: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 16: 2, 17: 4, 18: 4, 19: 2, 20: 2}
	for i, rest := 1, class[10:]; i < int(binary.BigEndian.Uint16(class[8:])); i++ {
		size := sizes[rest[0]]
		if rest[0] == 1 {
			size = 2 + int(binary.BigEndian.Uint16(rest[1:]))
			text, _, _ := strings.Cut(string(rest[3:1+size]), "\x01")
			texts = append(texts, text)
		}
		if rest[0] == 5 || rest[0] == 6 { // a long or a double takes two places
			i++
		}
		rest = rest[1+size:]
	}
	return texts
}
