// Package driver is the Spark application of every compaction job. Its steps travel in its
// jar, where no shell or cluster manager can expand them and no limit on arguments applies.
//
// The class file is committed, since users have no JDK when they build. After a change to
// its source, run go test with -update.
package driver

import (
	"archive/zip"
	"bytes"
	_ "embed" // for the class file
	"strings"
)

const (
	// Class is the main class.
	Class = "slipway.Compact"

	// OwnerKey is the entry of a clustering's metadata that names who scheduled it. It is stored in tables, and must not change.
	OwnerKey = "slipway.owner"

	// Instant stands for one as the last argument of a statement.
	Instant = "?"
)

//go:embed Compact.class
var classFile []byte

// Steps are what a job does, in order.
type Steps []string

func (s *Steps) add(verb, first, second string) {
	*s = append(*s, verb, "="+first, "="+second) // so that none is empty
}

// Run runs a statement.
func (s *Steps) Run(statement string) { s.add("run", statement, "") }

// Set changes a setting of the session.
func (s *Steps) Set(key, value string) { s.add("set", key, value) }

// OpenHudi prepares the session for the Hudi table in a folder.
func (s *Steps) OpenHudi(location string) { s.add("open", location, "") }

// Execute runs a statement for an instant, which is digits.
func (s *Steps) Execute(statement, instant string) {
	s.Run(upToInstant(statement) + "'" + instant + "')")
}

// Cluster schedules a clustering of that table, and if there is any to do, runs a statement for its instant.
func (s *Steps) Cluster(statement, owner string) { s.add("cluster", upToInstant(statement), owner) }

func upToInstant(statement string) string { return strings.TrimSuffix(statement, Instant+")") }

// Jar returns the application.
func (s Steps) Jar() []byte {
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	for name, content := range map[string][]byte{"slipway/Compact.class": classFile, "slipway/steps": []byte(strings.Join(s, "\x00"))} {
		entry, _ := archive.Create(name)
		_, _ = entry.Write(content)
	}
	_ = archive.Close() // memory does not fail
	return jar.Bytes()
}
