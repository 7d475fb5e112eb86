// Package ranged makes a file out of requests for ranges of bytes.
//
// Each request is small and stands alone, so it can have a deadline and be
// retried, and an open file holds no connection.
package ranged

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"
)

const (
	window     = 1 << 20 // what a small read fetches, for the reads that follow it
	maxRequest = 8 << 20
)

// A Piece is the answer to a request.
type Piece struct {
	Data []byte

	// Size and Version are of the whole file.
	Size    int64
	Version string
}

// A Fetch returns n bytes from an offset, or as many as the file has.
type Fetch func(ctx context.Context, offset, n int64) (Piece, error)

// A File implements storage.File. It is safe for concurrent use.
type File struct {
	ctx     context.Context
	name    string
	fetch   Fetch
	size    int64
	version string

	mu     sync.Mutex
	offset int64
	data   []byte // the last window
}

// Open fetches the start of a file, which is all of most metadata files.
func Open(ctx context.Context, name string, fetch Fetch) (*File, error) {
	first, err := fetch(ctx, 0, window)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return &File{ctx: ctx, name: name, fetch: fetch, size: first.Size, version: first.Version, data: first.Data}, nil
}

// ReadAt implements [io.ReaderAt].
func (f *File) ReadAt(p []byte, offset int64) (n int, _ error) {
	for n < len(p) {
		at := offset + int64(n)
		if at >= f.size {
			return n, io.EOF
		}
		data, err := f.from(at, int64(len(p)-n))
		if err != nil {
			return n, &fs.PathError{Op: "read", Path: f.name, Err: err}
		}
		n += copy(p[n:], data)
	}
	return n, nil
}

// from returns at least one byte from an offset within the file.
func (f *File) from(offset, wanted int64) ([]byte, error) {
	if err := f.ctx.Err(); err != nil {
		return nil, err
	}
	if offset < 0 {
		return nil, fs.ErrInvalid
	}
	f.mu.Lock()
	skip, data := offset-f.offset, f.data
	f.mu.Unlock()
	if 0 <= skip && skip < int64(len(data)) {
		return data[skip:], nil
	}

	piece, err := f.fetch(f.ctx, offset, min(max(wanted, window), maxRequest))
	switch {
	case err != nil:
		return nil, err
	case piece.Size != f.size || piece.Version != f.version || len(piece.Data) == 0:
		return nil, errors.New("the file was replaced while it was being read")
	case wanted < window:
		f.mu.Lock()
		defer f.mu.Unlock()
		f.offset, f.data = offset, piece.Data
	}
	return piece.Data, nil
}

// Size returns the file's size.
func (f *File) Size() int64 { return f.size }

// Close does nothing.
func (f *File) Close() error { return nil }
