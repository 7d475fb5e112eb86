package eventlog

import (
	"errors"
	"fmt"
	"io"

	"github.com/slipway/slipway/catalog/storage"
)

// A storageError is a failure to get a file's bytes, which says nothing of what they are.
type storageError struct{ error }

func (e storageError) Unwrap() error { return e.error }

type marking struct{ storage.File }

func (m marking) ReadAt(p []byte, offset int64) (int, error) {
	n, err := m.File.ReadAt(p, offset)
	if err != nil && err != io.EOF { //nolint:errorlint // A wrapped one is a connection that has ended, and not the file.
		err = storageError{err}
	}
	return n, err
}

func contentOf(f storage.File) *io.SectionReader { return io.NewSectionReader(marking{f}, 0, f.Size()) }

// damaged makes [ErrCorrupt] of a codec's complaint about what it has read from contentOf.
func damaged(err error) error {
	if _, ok := errors.AsType[storageError](err); ok || errors.Is(err, ErrCorrupt) || errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrCorrupt, err)
}
