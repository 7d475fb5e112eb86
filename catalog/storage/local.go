package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Local is the local file system. It takes plain paths and file: locations.
//
// Hadoop does not percent-encode a location, so neither is one decoded here:
// file:/t/hour=10%3A00 is a folder whose name holds a percent sign.
type Local struct{}

// Open implements [FS].
func (Local) Open(ctx context.Context, location string) (File, error) {
	path, err := localPath(ctx, location)
	if err != nil {
		return nil, err
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return localFile{ctx, f}, nil
}

// List implements [FS].
func (Local) List(ctx context.Context, location string) ([]string, error) {
	path, err := localPath(ctx, location)
	if err != nil {
		return nil, err
	}
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(0)
}

// A scheme has two letters or more, which tells it from a Windows drive.
var scheme = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]+):/`)

// LocalPath returns the path that a location stands for. For one that is not
// local, the error is [errors.ErrUnsupported].
func LocalPath(location string) (string, error) {
	path, isFile := strings.CutPrefix(location, "file:")
	if m := scheme.FindStringSubmatch(location); m != nil && !isFile {
		return "", fmt.Errorf("%s: storage is not local: %w", m[1], errors.ErrUnsupported)
	}
	if rest, ok := strings.CutPrefix(path, "//"); ok && isFile {
		host, rest, _ := strings.Cut(rest, "/")
		if host != "" && host != "localhost" {
			return "", fmt.Errorf("file://%s names another host: %w", host, errors.ErrUnsupported)
		}
		path = "/" + rest
	}
	if drive := strings.TrimPrefix(path, "/"); isFile && filepath.VolumeName(drive) != "" {
		path = drive
	}
	return filepath.FromSlash(path), nil
}

func localPath(ctx context.Context, location string) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	return LocalPath(location)
}

type localFile struct {
	ctx  context.Context
	file *os.File
}

func (f localFile) Read(p []byte) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, err
	}
	return f.file.Read(p)
}

func (f localFile) ReadAt(p []byte, offset int64) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, err
	}
	return f.file.ReadAt(p, offset)
}

func (f localFile) Seek(offset int64, whence int) (int64, error) { return f.file.Seek(offset, whence) }
func (f localFile) Stat() (fs.FileInfo, error)                   { return f.file.Stat() }
func (f localFile) Close() error                                 { return f.file.Close() }
