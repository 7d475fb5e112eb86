// Package iceberg reads Apache Iceberg tables, through iceberg-go.
package iceberg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	iceio "github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"

	"github.com/slipway/slipway/catalog"
	"github.com/slipway/slipway/catalog/storage"
)

// A Table is one snapshot of an Iceberg table. It implements [catalog.Table].
type Table struct {
	table *table.Table
	fs    storage.FS
}

// Load reads the table that a metadata file describes.
func Load(ctx context.Context, fsys storage.FS, metadataFile string) (*Table, error) {
	open := func(ctx context.Context) (iceio.IO, error) { return readOnly{ctx, fsys}, nil }
	t, err := table.NewFromLocation(ctx, nil, metadataFile, open, nil)
	if err != nil {
		return nil, fmt.Errorf("iceberg: read %s: %w", metadataFile, err)
	}
	return &Table{t, fsys}, nil
}

var (
	// A Hadoop catalog commits by creating the next of these.
	numbered = regexp.MustCompile(`^v(\d+)(\.gz)?\.metadata\.json(\.gz)?$`)

	// Any other catalog commits by pointing at one of these.
	pointedAt = regexp.MustCompile(`^\d+-.*\.metadata\.json`)
)

// LoadDir reads the table in a folder, as a Hadoop catalog keeps it. The error
// is [catalog.ErrNotFound] if there is none.
//
// It refuses a table that another kind of catalog manages, whose newest metadata
// file may be from a commit that failed.
func LoadDir(ctx context.Context, fsys storage.FS, location string) (*Table, error) {
	dir := strings.TrimRight(location, "/") + "/metadata"
	names, err := fsys.List(ctx, dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("iceberg: %w", err)
	}
	newest, version, managed := "", -1, false
	for _, name := range names {
		managed = managed || pointedAt.MatchString(name)
		if m := numbered.FindStringSubmatch(name); m != nil {
			if n, err := strconv.Atoi(m[1]); err == nil && n > version {
				newest, version = name, n
			}
		}
	}
	switch {
	case managed:
		return nil, fmt.Errorf("iceberg: %s belongs to a catalog, which alone knows its current snapshot: load it by name, or by its metadata file", location)
	case newest == "":
		return nil, fmt.Errorf("iceberg: %w: no metadata file in %s", catalog.ErrNotFound, dir)
	}
	return Load(ctx, fsys, dir+"/"+newest)
}

// Info implements [catalog.Table].
func (t *Table) Info() catalog.Info {
	info := catalog.Info{Format: catalog.Iceberg, Location: t.table.Location()}
	if s := t.table.CurrentSnapshot(); s != nil {
		info.Snapshot = strconv.FormatInt(s.SnapshotID, 10)
	}
	return info
}

// readOnly gives iceberg-go, whose file calls take no context, an FS that it
// cannot write to.
type readOnly struct {
	ctx context.Context
	fs  storage.FS
}

func (r readOnly) Open(location string) (iceio.File, error) { return r.fs.Open(r.ctx, location) }

func (readOnly) Remove(location string) error {
	return &fs.PathError{Op: "remove", Path: location, Err: errors.ErrUnsupported}
}
