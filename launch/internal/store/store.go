// Package store keeps a folder for each run, and prunes them.
package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/launch/internal/private"
)

// A Store is a folder of runs. Several processes may share one.
type Store struct {
	Dir      string
	MaxAge   time.Duration
	MaxBytes int64
}

// NewID returns a run's id. Ids sort by time, and survive YARN's lower-casing of tags.
func NewID() string {
	return strings.ToLower(strings.Replace(time.Now().UTC().Format("20060102-150405.000-"), ".", "", 1) + rand.Text()[:8])
}

var validID = regexp.MustCompile(`^\d{8}-\d{9}-[a-z2-7]{8}$`)

// Path returns the folder of a run, whether or not it exists.
func (s Store) Path(id string) (string, error) {
	if !validID.MatchString(id) {
		return "", fmt.Errorf("%q is not the id of a run: %w", id, fs.ErrNotExist)
	}
	return filepath.Join(s.Dir, id), nil
}

// Scratch returns the folder for a run's secrets and other files of the moment. It is
// apart from the store, which people copy and back up.
func Scratch(id string) string {
	dir, _ := filepath.Abs(os.TempDir())
	return filepath.Join(dir, "slipway-"+id)
}

// Claim marks a run as live until the lock is released. It returns nil if the run is
// live already.
func (s Store) Claim(id string) (*private.Lock, error) {
	return private.TryLock(filepath.Join(s.Dir, id, "lock"))
}

// Live reports whether a launcher, or a spark-submit that has outlived one, still
// has the run.
func (s Store) Live(id string) bool {
	lock, err := s.Claim(id)
	lock.Release()
	return lock == nil && err == nil
}

// IDs returns those of all runs, the oldest first.
func (s Store) IDs() (ids []string, _ error) {
	entries, err := os.ReadDir(s.Dir)
	for _, entry := range entries {
		if validID.MatchString(entry.Name()) {
			ids = append(ids, entry.Name())
		}
	}
	return ids, err
}

// logs are the parts of a run that take up the room.
var logs = []string{"output.log", "containers"}

// Prune removes the runs that ended longer ago than MaxAge. To fit the rest it removes the
// oldest logs, and whole runs only once they fill half of MaxBytes without those. It spares
// live runs, and the one that it is told to.
func (s Store) Prune(spare string) error {
	type run struct {
		id       string
		logBytes int64
	}
	var (
		kept  []run
		total int64
	)
	ids, err := s.IDs()
	for _, id := range slices.Backward(ids) {
		dir, r := filepath.Join(s.Dir, id), run{id: id}
		bytes, changed := Usage(dir)
		for _, name := range logs {
			size, _ := Usage(filepath.Join(dir, name))
			r.logBytes += size
		}
		if bytes -= r.logBytes; id == spare || total+bytes <= s.MaxBytes/2 && time.Since(changed) <= s.MaxAge || s.Live(id) {
			kept, total = append(kept, r), total+bytes
		} else {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}
	for _, r := range kept {
		if total += r.logBytes; total > s.MaxBytes && r.logBytes > 0 && r.id != spare && !s.Live(r.id) {
			for _, name := range logs {
				err = errors.Join(err, os.RemoveAll(filepath.Join(s.Dir, r.id, name)))
			}
		}
	}
	return err
}

// RemoveStrays removes the scratch folders of runs whose launcher has died before it could.
func (s Store) RemoveStrays() error {
	ids, err := s.IDs()
	for _, id := range ids {
		if _, errStat := os.Lstat(Scratch(id)); errStat == nil && !s.Live(id) {
			err = errors.Join(err, os.RemoveAll(Scratch(id)))
		}
	}
	return err
}

// Usage returns the size of the files in a folder, and when the last one changed.
func Usage(dir string) (bytes int64, changed time.Time) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error {
		if entry == nil {
			return nil
		}
		if info, _ := entry.Info(); info != nil && !info.IsDir() {
			if bytes += info.Size(); info.ModTime().After(changed) {
				changed = info.ModTime()
			}
		}
		return nil
	})
	return bytes, changed
}
