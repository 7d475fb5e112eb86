package healthtest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/slipway/slipway/catalog"
	"github.com/slipway/slipway/catalog/storage"
)

// An Overlay is the local file system with some files replaced.
type Overlay struct {
	// Files maps a local path to its content. Nil hides the file.
	Files map[string][]byte

	mu     sync.Mutex
	opened []string
}

// Open implements [storage.FS].
func (o *Overlay) Open(ctx context.Context, location string) (storage.File, error) {
	path, _ := storage.LocalPath(location)
	content, replaced := o.Files[path]
	file, err := storage.File(memoryFile{bytes.NewReader(content), io.NopCloser(nil)}), error(nil)
	if !replaced {
		file, err = storage.Local{}.Open(ctx, location)
	} else if content == nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	if err == nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.opened = append(o.opened, path)
	}
	return file, err
}

type memoryFile struct {
	*bytes.Reader
	io.Closer
}

// List implements [storage.FS].
func (o *Overlay) List(ctx context.Context, location string) ([]storage.Entry, error) {
	dir, _ := storage.LocalPath(location)
	entries, err := storage.Local{}.List(ctx, location)
	for path, content := range o.Files {
		if filepath.Dir(path) == filepath.Clean(dir) {
			entries = slices.DeleteFunc(entries, func(e storage.Entry) bool { return e.Name == filepath.Base(path) })
			if content != nil {
				entries = append(entries, storage.Entry{Name: filepath.Base(path), Size: int64(len(content))})
			}
		}
	}
	return entries, err
}

// Opened returns the paths of the files that were opened since it was last called.
func (o *Overlay) Opened() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	opened := slices.Compact(slices.Sorted(slices.Values(o.opened)))
	o.opened = nil
	return opened
}

// A Read loads a table through a file system, and returns its health.
type Read func(storage.FS) (catalog.Health, error)

// A Harm returns damaged copies of a file.
type Harm func(whole []byte, random *rand.Rand) [][]byte

// Truncate cuts a file at random, and wherever what is left is well-formed: after a
// line, and after an Avro block.
func Truncate(whole []byte, random *rand.Rand) [][]byte {
	copies := [][]byte{whole[:0], whole[:len(whole)-1]}
	for range 10 {
		copies = append(copies, whole[:random.IntN(len(whole))])
	}
	for _, end := range [][]byte{[]byte("}\n"), whole[max(len(whole)-16, 0):]} {
		for at := range len(whole) {
			if bytes.HasSuffix(whole[:at], end) {
				copies = append(copies, whole[:at])
			}
		}
	}
	return copies
}

// Flip changes one bit. It favours the end of a file, since an Avro file is mostly
// its header.
func Flip(whole []byte, random *rand.Rand) (copies [][]byte) {
	for i := range 40 {
		garbled := slices.Clone(whole)
		garbled[len(whole)-1-random.IntN(max(len(whole)>>(i%4), 1))] ^= 1 << random.IntN(8)
		copies = append(copies, garbled)
	}
	return copies
}

// Damage harms each file that read opens, one at a time, and gives judge each
// outcome. It wants some reads to fail, and every failure to be of a known kind.
func Damage(tb testing.TB, read Read, harm Harm, judge func(path string, intact, got catalog.Health, err error)) {
	tb.Helper()
	watched := new(Overlay)
	intact, err := read(watched)
	if err != nil {
		tb.Fatal(err)
	}
	random, refused := rand.New(rand.NewPCG(3, 4)), 0
	for _, path := range watched.Opened() {
		whole, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		for _, content := range harm(whole, random) {
			got, err := read(&Overlay{Files: map[string][]byte{path: content}})
			_, badPointer := errors.AsType[syscall.Errno](err)
			if badPointer = badPointer || errors.Is(err, fs.ErrNotExist); err != nil && !errors.Is(err, catalog.ErrCorrupt) && !errors.Is(err, errors.ErrUnsupported) && !badPointer {
				tb.Errorf("%s damaged: an error of no known kind: %v", filepath.Base(path), err)
			} else if err != nil {
				refused++
			}
			judge(path, intact, got, err)
		}
	}
	if refused == 0 {
		tb.Error("no damage was noticed")
	}
}

// SameOrNamed is a judge that wants the counts of the intact table, or an error
// that holds the file's name or one of these phrases.
func SameOrNamed(tb testing.TB, phrases ...string) func(string, catalog.Health, catalog.Health, error) {
	counts := func(h catalog.Health) [5]int64 {
		return [...]int64{h.Files, h.Bytes, h.DeleteFiles, h.LogFiles, h.LogBytes}
	}
	return func(path string, intact, got catalog.Health, err error) {
		name := filepath.Base(path)
		if err == nil && counts(got) != counts(intact) {
			tb.Errorf("%s damaged: counts %v, want %v or an error", name, counts(got), counts(intact))
		}
		if err != nil && !slices.ContainsFunc(append(phrases, name), func(s string) bool { return strings.Contains(err.Error(), s) }) {
			tb.Errorf("%s damaged: the error does not name it: %v", name, err)
		}
	}
}
