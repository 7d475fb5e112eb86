package hudi

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"

	"github.com/slipway/slipway/catalog/internal/metafile"
	"github.com/slipway/slipway/catalog/storage"
)

// An instant is one action on a table. Its times compare as strings.
type instant struct {
	time, action string

	service   bool // a compaction, or from version 8 a clustering
	done      bool
	completed string // from table version 8
	file      string // that says what was done
	plan      string // that says what was to be done
}

func (i *instant) isWrite() bool {
	return slices.Contains([]string{"commit", "deltacommit", "replacecommit"}, i.action)
}

// A timeline is the active one. Older instants are archived.
type timeline struct {
	instants map[string]*instant // by time, without savepoints
	writes   []*instant          // that are done, the oldest first

	// start is where the timeline has no more holes. Archiving leaves the commits
	// that have a savepoint behind.
	start string
}

// In layout 1 the inflight state of a commit has no action in its name.
var instantName = regexp.MustCompile(`^(\d+)(?:_(\d+))?(?:\.([a-z]+))??(?:\.(requested|inflight))?$`)

func listTimeline(ctx context.Context, fsys storage.FS, dir string) (timeline, error) {
	entries, err := metafile.List(ctx, fsys, dir)
	t, savepoints := timeline{instants: map[string]*instant{}}, map[string]bool{}
	for _, entry := range entries {
		m := instantName.FindStringSubmatch(entry.Name)
		if m == nil || entry.IsDir || m[3]+m[4] == "" {
			continue
		}
		time, completed, action, state := m[1], m[2], cmp.Or(m[3], "commit"), m[4]
		if action == "savepoint" { // it has the time of its commit
			savepoints[time] = true
			continue
		}
		i := t.instants[time]
		if i == nil {
			i = &instant{time: time, action: action}
			t.instants[time] = i
		}
		i.service = i.service || action == "compaction" || action == "clustering"
		switch state {
		case "": // a compaction completes as a commit, and a clustering as a replacecommit
			i.done, i.action, i.completed, i.file = true, action, completed, metafile.Join(dir, entry.Name)
		case "requested":
			if entry.Size > 0 || action == "compaction" || action == "clustering" { // which cannot be without one
				i.plan = metafile.Join(dir, entry.Name)
			}
		}
	}
	for _, time := range slices.Sorted(maps.Keys(t.instants)) {
		if i := t.instants[time]; i.done && i.isWrite() {
			if t.writes = append(t.writes, i); t.start == "" && !savepoints[time] {
				t.start = time
			}
		}
	}
	return t, err
}

func (t timeline) latest() string {
	if len(t.writes) == 0 {
		return ""
	}
	return t.writes[len(t.writes)-1].time
}

// committed reports whether the files that were written at a time are data. Only
// instants that are done get archived, so the archive need not be read.
func (t timeline) committed(time string) bool {
	if i := t.instants[time]; i != nil {
		return i.done && i.isWrite()
	}
	return time < t.start
}

func (t timeline) compacting(time string) bool {
	i := t.instants[time]
	return i != nil && i.action == "compaction"
}
