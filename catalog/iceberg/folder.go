package iceberg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"sync"

	"github.com/slipway/slipway/catalog"
	"github.com/slipway/slipway/catalog/internal/metafile"
	"github.com/slipway/slipway/catalog/storage"
)

// A Hadoop catalog commits by creating the next v1.metadata.json. Any other commits
// by pointing at one such as 00001-UUID.metadata.json.
var metadataName = regexp.MustCompile(`^(?:v(\d+)(?:\.gz)?|(\d+)-.*)\.metadata\.json(?:\.gz)?$`)

// loadCurrent loads the newest metadata file in a folder. That is nearly always the one
// in version-hint.text, so it reads that while it lists the folder.
func loadCurrent(ctx context.Context, fsys storage.FS, dir string, load func(context.Context, string) (*Table, error)) (*Table, error) {
	hint := -1
	err := metafile.Parse(ctx, fsys, metafile.Join(dir, "version-hint.text"), func(text []byte) error {
		_, _ = fmt.Sscan(string(text), &hint)
		return nil
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var (
		hinted  *Table
		errHint error
		reading sync.WaitGroup
	)
	if hint > 0 {
		reading.Go(func() { hinted, errHint = load(ctx, versionFile(dir, hint)) })
	}
	newest, err := current(ctx, fsys, dir, hint)
	switch reading.Wait(); {
	case err != nil:
		return nil, err
	case hinted != nil && hinted.file == newest:
		return hinted, errHint
	}
	return load(ctx, newest)
}

func versionFile(dir string, version int) string {
	return metafile.Join(dir, fmt.Sprintf("v%d.metadata.json", version))
}

// current returns the newest metadata file in a folder. It does not go by the hint, which
// stays behind when a catalog takes the table over. But that is written after its
// version, and so shows one that is lost.
func current(ctx context.Context, fsys storage.FS, dir string, hint int) (string, error) {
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
		return "", fmt.Errorf("%s, which version-hint.text names: %w", versionFile(dir, hint), fs.ErrNotExist)
	case newest == "":
		return "", fmt.Errorf("%w: no metadata file in %s", catalog.ErrNotFound, dir)
	}
	return newest, nil
}
