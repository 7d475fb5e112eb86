// Package listener is the Spark listener that reports a job's phases, and the
// reader of its reports.
//
// The class file is committed, since users have no JDK when they build. After a
// change to its source, run go test with -update.
package listener

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	_ "embed" // for the class file
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/slipway/slipway/launch/internal/private"
)

const (
	// Class is the listener's name, for spark.extraListeners.
	Class = "slipway.PhaseListener"

	// TagKey is the setting that gives it the tag to put in each report.
	TagKey = "spark.slipway.tag"

	// File is where it reports among a YARN container's logs.
	File = "slipway-phases"
)

//go:embed PhaseListener.class
var classFile []byte

// Install returns the path of the listener's jar in a folder. It leaves one that is
// there untouched, since a class-data archive depends on its time.
func Install(dir string) (string, error) {
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	entry, _ := archive.CreateHeader(&zip.FileHeader{Name: strings.ReplaceAll(Class, ".", "/") + ".class"})
	_, _ = entry.Write(classFile)
	_ = archive.Close() // memory does not fail

	path := filepath.Join(dir, fmt.Sprintf("slipway-listener-%.6x.jar", sha256.Sum256(classFile)))
	if there, err := os.ReadFile(path); err == nil && bytes.Equal(there, jar.Bytes()) {
		return path, nil
	}
	return path, private.WriteFile(path, jar.Bytes())
}

// A Report is one line from the listener.
type Report struct {
	Phase, AppID string
	At           time.Time // by the driver's clock
}

var report = regexp.MustCompile(`^(\d{1,15}) (\S*) (driver up|executors ready|first job|first task)$`)

// Cut finds a report with this tag at the end of a line. What comes before it is
// output that had not ended its own line, such as Spark's progress bar.
func Cut(line, tag string) (before string, r Report, found bool) {
	before, rest, _ := strings.Cut(line, "[slipway "+tag+"] ")
	m := report.FindStringSubmatch(rest)
	if m == nil {
		return line, r, false
	}
	millis, _ := strconv.ParseInt(m[1], 10, 64)
	return before, Report{Phase: m[3], AppID: m[2], At: time.UnixMilli(millis)}, true
}
