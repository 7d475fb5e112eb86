// Package metafile is how the format readers read a metadata file, and speak of
// one that is bad.
package metafile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/slipway/slipway/catalog"
	"github.com/slipway/slipway/catalog/storage"
)

// Limit bounds a file that is held in memory whole.
const Limit = 512 << 20

// Readers is how many files one call reads at a time. It is set by the latency of
// object stores, not by cores.
const Readers = 16

// ErrTooLarge is the error for a file above the [Limit].
var ErrTooLarge = fmt.Errorf("it is larger than the limit of %d MiB: %w", Limit>>20, errors.ErrUnsupported)

// Corrupt returns a [catalog.ErrCorrupt] that says why.
func Corrupt(format string, args ...any) error {
	return fmt.Errorf("%w: %w", catalog.ErrCorrupt, fmt.Errorf(format, args...))
}

// Join returns the location of something in a folder.
func Join(dir string, names ...string) string {
	return strings.TrimRight(dir, "/") + "/" + strings.Join(names, "/")
}

// Use calls use with an open file. Its error names the file.
func Use(ctx context.Context, fsys storage.FS, location string, use func(storage.File) error) error {
	file, err := fsys.Open(ctx, location)
	if err == nil {
		defer file.Close()
		err = use(file)
	}
	if path, ok := err.(*fs.PathError); ok { //nolint:errorlint // only the outermost says nothing but the name
		err = path.Err
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", location, err)
	}
	return nil
}

// Parse calls parse with the whole of a file. Its error names the file.
func Parse(ctx context.Context, fsys storage.FS, location string, parse func([]byte) error) error {
	return Use(ctx, fsys, location, func(file storage.File) error {
		if file.Size() > Limit {
			return ErrTooLarge
		}
		data := make([]byte, file.Size())
		if _, err := io.ReadFull(io.NewSectionReader(file, 0, file.Size()), data); err != nil {
			return err
		}
		return parse(data)
	})
}

// List is [storage.FS.List], but takes a missing folder for an empty one, as an
// object store must.
func List(ctx context.Context, fsys storage.FS, location string) ([]storage.Entry, error) {
	entries, err := fsys.List(ctx, location)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}
