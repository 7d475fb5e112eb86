package iceberggo

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"sync"
	"time"

	iceio "github.com/apache/iceberg-go/io"

	"github.com/slipway/slipway/catalog/storage"
)

// tableStorage is iceberg-go's file system as a [storage.FS].
type tableStorage struct {
	open func(context.Context) (iceio.IO, error)
}

func (s tableStorage) Open(ctx context.Context, location string) (storage.File, error) {
	if _, err := storage.LocalPath(location); err == nil { // iceberg-go would decode its percent signs
		return storage.Local{}.Open(ctx, location)
	}
	files, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	file, err := files.Open(location)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, err
	}
	return &theirFile{File: file, size: info.Size()}, nil
}

func (tableStorage) List(_ context.Context, location string) ([]storage.Entry, error) {
	return nil, &fs.PathError{Op: "list", Path: location, Err: errors.ErrUnsupported}
}

// theirFile reads from the open stream where it can, since each ReadAt is a request.
type theirFile struct {
	iceio.File
	size int64

	mu   sync.Mutex
	next int64
}

func (f *theirFile) Size() int64 { return f.size }

func (f *theirFile) ReadAt(p []byte, offset int64) (int, error) {
	f.mu.Lock()
	if offset != f.next {
		f.mu.Unlock()
		return f.File.ReadAt(p, offset)
	}
	defer f.mu.Unlock()
	n, err := io.ReadFull(f.File, p)
	if f.next += int64(n); f.next == f.size && err == io.ErrUnexpectedEOF {
		err = io.EOF
	}
	return n, err
}

// readOnly is a [storage.FS] as iceberg-go's file system, whose calls take no context.
type readOnly struct {
	ctx context.Context
	fs  storage.FS
}

func (r readOnly) Open(location string) (iceio.File, error) {
	file, err := r.fs.Open(r.ctx, location)
	if err != nil {
		return nil, err
	}
	return ourFile{io.NewSectionReader(file, 0, file.Size()), file, location}, nil
}

func (readOnly) Remove(location string) error {
	return &fs.PathError{Op: "remove", Path: location, Err: errors.ErrUnsupported}
}

// ourFile is its own [fs.FileInfo].
type ourFile struct {
	*io.SectionReader
	io.Closer
	location string
}

func (f ourFile) Stat() (fs.FileInfo, error) { return f, nil }
func (f ourFile) Name() string               { return path.Base(f.location) }
func (ourFile) Mode() fs.FileMode            { return 0o444 }
func (ourFile) ModTime() time.Time           { return time.Time{} }
func (ourFile) IsDir() bool                  { return false }
func (ourFile) Sys() any                     { return nil }
