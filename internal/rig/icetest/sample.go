package icetest

import (
	"testing"

	"github.com/slipway/slipway/catalog"
	"github.com/slipway/slipway/catalog/catalogtest"
)

// Sample writes a small table of so many commits to a temporary folder, where it
// says that it is, unless it is to be copied to another location.
func Sample(tb testing.TB, commits int, location string) *Table {
	tb.Helper()
	dir := tb.TempDir()
	if location == "" {
		location = dir
	}
	t := New(dir, location, 3, 4)
	for range commits {
		if err := t.Append(10, 0); err != nil {
			tb.Fatal(err)
		}
	}
	return t
}

// Want returns what the conformance suite is to expect of the table under a name.
func (t *Table) Want(name ...string) catalogtest.Table {
	return catalogtest.Table{Name: name, Format: catalog.Iceberg, Snapshot: t.Snapshot, Files: t.Files, Bytes: t.Bytes}
}
