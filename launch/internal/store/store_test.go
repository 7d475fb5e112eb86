package store_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/slipway/slipway/launch/internal/store"
)

func TestLogsGoBeforeRecordsAndSecretsAtOnce(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	s, ids := store.Store{Dir: t.TempDir(), MaxAge: time.Hour, MaxBytes: 1000}, make([]string, 7)
	for i := range ids {
		ids[i] = store.NewID()
	}
	slices.Sort(ids)
	for _, id := range ids {
		for path, size := range map[string]int{filepath.Join(s.Dir, id, "record.json"): 100, filepath.Join(s.Dir, id, "output.log"): 200, filepath.Join(store.Scratch(id), "a"): 1} {
			if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, make([]byte, size), 0o600) != nil {
				t.Fatal("cannot write ", path)
			}
		}
	}
	live, err := s.Claim(ids[6])
	defer live.Release()
	if err != nil || s.RemoveStrays() != nil || s.Prune("") != nil {
		t.Fatal("cannot prune: ", err)
	}
	for i, want := range [][2]int64{{0, 0}, {0, 0}, {100, 0}, {100, 0}, {100, 0}, {300, 0}, {300, 1}} {
		kept, _ := store.Usage(filepath.Join(s.Dir, ids[i]))
		if secrets, _ := store.Usage(store.Scratch(ids[i])); [2]int64{kept, secrets} != want {
			t.Errorf("run %d keeps %d bytes, and %d of secrets; want %d", i, kept, secrets, want)
		}
	}
}
