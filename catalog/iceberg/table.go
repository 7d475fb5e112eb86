// Package iceberg reads the metadata of Apache Iceberg tables, of format versions
// 1 to 3. Package iceberggo reads their rows.
package iceberg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/slipway/slipway/catalog"
	"github.com/slipway/slipway/catalog/internal/metafile"
	"github.com/slipway/slipway/catalog/storage"
)

// A Table is one snapshot of an Iceberg table. It implements [catalog.Table].
type Table struct {
	fs        storage.FS
	summaries *Summaries

	file string
	json []byte
	metadata
}

// Load reads the table that a metadata file describes, or the one in a folder as a
// Hadoop catalog keeps it. For a folder without one the error is
// [catalog.ErrNotFound]. Without summaries, every Health reads every manifest.
//
// It refuses the folder of a table that another kind of catalog manages, whose
// newest metadata file may be from a commit that failed.
func Load(ctx context.Context, fsys storage.FS, location string, summaries *Summaries) (t *Table, err error) {
	defer catalog.TableMetadata.Begin(ctx)()
	if !IsMetadataFile(location) {
		if location, err = current(ctx, fsys, metafile.Join(location, "metadata")); err != nil {
			return nil, fmt.Errorf("iceberg: %w", err)
		}
	}
	t = &Table{fs: fsys, summaries: summaries, file: location}
	if err := metafile.Parse(ctx, fsys, location, t.parse); err != nil {
		return nil, fmt.Errorf("iceberg: %w", err)
	}
	return t, nil
}

// Parse is [Load] for an adapter whose server has sent the metadata file's content.
// The table keeps it.
func Parse(fsys storage.FS, metadataFile string, content []byte, summaries *Summaries) (*Table, error) {
	t := &Table{fs: fsys, summaries: summaries, file: metadataFile}
	if err := t.parse(content); err != nil {
		return nil, fmt.Errorf("iceberg: read %s: %w", metadataFile, err)
	}
	return t, nil
}

// IsMetadataFile reports whether a location is named as a metadata file is.
func IsMetadataFile(location string) bool {
	return strings.HasSuffix(strings.TrimSuffix(location, ".gz"), ".metadata.json")
}

func (t *Table) parse(content []byte) (err error) {
	if bytes.HasPrefix(content, []byte("\x1f\x8b")) {
		var unzipped *gzip.Reader
		if unzipped, err = gzip.NewReader(bytes.NewReader(content)); err == nil {
			content, err = io.ReadAll(io.LimitReader(unzipped, metafile.Limit+1))
		}
		if err != nil {
			return metafile.Corrupt("%w", err)
		}
		if len(content) > metafile.Limit {
			return metafile.ErrTooLarge
		}
	}
	t.json = bytes.TrimPrefix(content, []byte("\ufeff"))
	t.metadata, err = parseMetadata(t.json)
	return err
}

// A Hadoop catalog commits by creating the next v1.metadata.json. Any other commits
// by pointing at one such as 00001-UUID.metadata.json.
var metadataName = regexp.MustCompile(`^(?:v(\d+)(?:\.gz)?|(\d+)-.*)\.metadata\.json(?:\.gz)?$`)

// current returns the newest metadata file in a folder. It does not go by
// version-hint.text, which stays behind when a catalog takes the table over. But that
// is written after its version, and so shows one that is lost.
func current(ctx context.Context, fsys storage.FS, dir string) (string, error) {
	hint := -1
	err := metafile.Parse(ctx, fsys, metafile.Join(dir, "version-hint.text"), func(text []byte) error {
		_, _ = fmt.Sscan(string(text), &hint)
		return nil
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	entries, err := metafile.List(ctx, fsys, dir)
	if err != nil {
		return "", err
	}
	newest, version, managed := "", -1, false
	for _, entry := range entries {
		if !IsMetadataFile(entry.Name) {
			continue
		}
		m := metadataName.FindStringSubmatch(entry.Name)
		if m == nil {
			continue
		}
		if m[2] != "" && !managed {
			managed, version = true, -1
		}
		if n, err := strconv.Atoi(m[1] + m[2]); err == nil && n > version && managed == (m[2] != "") {
			newest, version = metafile.Join(dir, entry.Name), n
		}
	}
	switch {
	case managed:
		return "", fmt.Errorf("the table belongs to a catalog, which alone knows its current snapshot: "+
			"load it by name, or by a metadata file, of which the newest is %s", newest)
	case hint > max(version, 0):
		return "", fmt.Errorf("%s, which version-hint.text names: %w", metafile.Join(dir, fmt.Sprintf("v%d.metadata.json", hint)), fs.ErrNotExist)
	case newest == "":
		return "", fmt.Errorf("%w: no metadata file in %s", catalog.ErrNotFound, dir)
	}
	return newest, nil
}

// Info implements [catalog.Table].
func (t *Table) Info() catalog.Info { return t.info }

// Footprint implements [catalog.Table].
func (t *Table) Footprint() int64 { return int64(cap(t.json)+48*len(t.origins)) + 4<<10 }

// Metadata returns the location and the JSON of the table's metadata file, which
// the caller must not change.
func (t *Table) Metadata() (location string, json []byte) { return t.file, t.json }

// Storage returns what reads the table's files.
func (t *Table) Storage() storage.FS { return t.fs }
