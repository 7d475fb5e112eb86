// Package storage is how the format readers get at files.
package storage

import (
	"context"
	"io"
	"io/fs"
)

// An FS reads files by location: a path or URI as table metadata writes it. A
// missing one is [fs.ErrNotExist]. An FS is safe for concurrent use.
type FS interface {
	// Open opens a file, whose reads fail once ctx is done.
	Open(ctx context.Context, location string) (File, error)

	// List returns the names of what is directly in a folder.
	List(ctx context.Context, location string) ([]string, error)
}

// A File is an open file.
type File interface {
	fs.File
	io.Seeker
	io.ReaderAt
}
