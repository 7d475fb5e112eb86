// Package private keeps files that only this user can read, and that several
// processes may use at once.
package private

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Dir makes a folder, or makes sure that one which exists is this user's alone.
func Dir(path string) error {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case !ownedByUs(info):
		return fmt.Errorf("%s belongs to another user", path)
	case info.Mode().Perm() != 0o700:
		return os.Chmod(path, 0o700)
	}
	return nil
}

// WriteFile replaces a file, so that a reader sees all of the old or all of the new.
func WriteFile(path string, content []byte) error {
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(content)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

// A Lock is held until it is released, or until every process that has its file has
// ended.
type Lock struct{ File *os.File }

// TryLock returns nil, and no error, if another holds the lock.
func TryLock(path string) (*Lock, error) {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if ok, err := tryLock(f); !ok {
		f.Close()
		return nil, err
	}
	return &Lock{f}, nil
}

// Release frees the lock, also for the processes that have inherited it.
func (l *Lock) Release() {
	if l != nil {
		unlock(l.File)
		l.File.Close()
	}
}
