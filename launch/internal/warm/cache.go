// Package warm starts Spark's JVM from a class-data archive: classes that are
// already parsed and verified, in a file that the JVM maps.
//
// A job's first run notes the classes that it loads. Afterwards a JVM of our own,
// which runs none of the job's code, builds the archive from that list. A JVM checks
// an archive against its class path, and does without one that does not match.
package warm

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/launch/internal/private"
	"github.com/slipway/slipway/launch/internal/store"
)

// A Cache is a folder of archives. Several processes may share one.
type Cache struct {
	Dir      string
	MaxBytes int64
}

// A JVM is how a driver's is started.
type JVM struct {
	Java    string // the program
	Version int

	// ClassPath is Spark's own order: the job's extra entries, the conf folder, Spark's
	// jars as a wildcard, and whatever follows those.
	ClassPath []string
	Options   []string // the job's own, with the heap's size

	// Jars names the jars that Spark will load apart from the class path.
	Jars string
}

// A Start is what to do to one start of a JVM.
type Start struct {
	// ClassPath and Options replace the job's extra class path, and precede its
	// options. ClassPath is nil while there is no archive.
	ClassPath, Options []string

	cache    Cache
	jvm      JVM
	dir      string // of the archive
	learning string // the folder in which the JVM notes its classes
	job      string // the file that says that the job's classes are known
}

const archiveFile = "classes.jsa"

// The JVM collects garbage each time that its classes outgrow a mark, which starts at 21 MiB. This reserves nothing.
const roomForClasses = "-XX:MetaspaceSize=256m"

// On few cores the optimizing compiler takes time from the driver's own thread, for
// code that runs only during the start. At ten times these thresholds it still compiles
// a job's hot methods within moments, and its hot loops as soon as ever.
var patientCompiler = []string{"-XX:Tier4InvocationThreshold=50000", "-XX:Tier4MinInvocationThreshold=6000", "-XX:Tier4CompileThreshold=150000"}

var (
	// An option of the job's own that is about archives, or that rules them out.
	conflicting = regexp.MustCompile(`Xshare|SharedArchive|ArchiveClassesAtExit|DumpLoadedClassList|XX:AOT|java\.system\.class\.loader|Xbootclasspath|-(patch|limit|upgrade)-module`)

	// One that decides the layout of objects, and so must be the same for the archive.
	layout = regexp.MustCompile(`^-Xmx|^-XX:[+-](Use\w+GC|UseCompressed\w+|UseCompactObjectHeaders)$|^-XX:ObjectAlignmentInBytes=`)
)

// Prepare returns the Start for a job, or says why it cannot be warm. The JVM may
// write to the folder scratch.
func (c Cache) Prepare(jvm JVM, job, scratch string) (*Start, error) {
	switch {
	case jvm.Version < 11:
		return nil, errors.New("it needs Java 11 or later")
	case slices.ContainsFunc(jvm.Options, conflicting.MatchString):
		return nil, errors.New("the job's Java options rule it out")
	case strings.ContainsAny(c.Dir+scratch, `"'\:%,=`):
		return nil, errors.New("a Java option cannot hold the path of its folder")
	}
	jvm.Options = slices.DeleteFunc(slices.Clone(jvm.Options), func(option string) bool { return !layout.MatchString(option) })
	key, err := jvm.fingerprint()
	if err == nil {
		err = private.Dir(c.Dir)
	}
	if err != nil {
		return nil, err
	}
	s := &Start{cache: c, jvm: jvm, dir: filepath.Join(c.Dir, key)}
	s.job = filepath.Join(s.dir, fmt.Sprintf("job-%.8x", sha256.Sum256([]byte(job))))

	// If this is another Java than was expected, it must still start, and say nothing.
	s.Options = []string{"-XX:+IgnoreUnrecognizedVMOptions", "-Xlog:cds*=off"}
	if archive := filepath.Join(s.dir, archiveFile); os.Chtimes(archive, time.Now(), time.Now()) == nil {
		s.ClassPath = jvm.jarsFirst()
		s.Options = append(s.Options, "-XX:SharedArchiveFile="+archive, "-XX:+VerifySharedSpaces", roomForClasses)
		if runtime.NumCPU() <= 4 {
			s.Options = append(s.Options, patientCompiler...)
		}
	}
	if _, err := os.Stat(s.job); err != nil {
		s.learning = scratch
		s.Options = append(s.Options, "-XX:DumpLoadedClassList="+filepath.Join(scratch, lambdaLog),
			"-Xlog:class+load=debug:file="+filepath.Join(scratch, classLog)+":tid:filecount=2,filesize=64m")
	}
	return s, nil
}

// prune removes the archives that were used longest ago, until the rest fit.
func (c Cache) prune() error {
	type archive struct {
		dir   string
		bytes int64
		used  time.Time
	}
	entries, err := os.ReadDir(c.Dir)
	var archives []archive
	for _, entry := range entries {
		a := archive{dir: filepath.Join(c.Dir, entry.Name())}
		if a.bytes, a.used = store.Usage(a.dir); entry.IsDir() {
			archives = append(archives, a)
		}
	}
	slices.SortFunc(archives, func(a, b archive) int { return b.used.Compare(a.used) })
	var total int64
	for _, a := range archives {
		if total += a.bytes; total > c.MaxBytes { // a JVM that has it mapped keeps it
			err = errors.Join(err, os.RemoveAll(a.dir))
		}
	}
	return err
}
