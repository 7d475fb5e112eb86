package hudi

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/catalog"
	"github.com/slipway/slipway/catalog/internal/metafile"
	"github.com/slipway/slipway/catalog/internal/tally"
)

// A ledger is what the active timeline says about files.
type ledger struct {
	mu       sync.Mutex
	written  map[string]map[string]int64 // records, by partition and file name
	replaced map[fileGroup]bool
	pending  map[fileGroup]bool

	lastDelta   map[string]string // the newest deltacommit, by partition
	clusterings []catalog.Clustering
	clustered   map[string]bool // the instants of those that are done

	// read holds the instants whose writes are in the ledger. Another may have been
	// archived or rolled back since the table was loaded.
	read map[string]bool
}

func (t *Table) readLedger(ctx context.Context) (*ledger, error) {
	defer catalog.ManifestList.Begin(ctx)()
	l := &ledger{
		written: map[string]map[string]int64{}, replaced: map[fileGroup]bool{}, pending: map[fileGroup]bool{},
		lastDelta: map[string]string{}, clustered: map[string]bool{}, read: map[string]bool{},
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(metafile.Readers)
	for _, i := range t.timeline.instants {
		group.Go(func() (err error) {
			switch {
			case i.done && i.isWrite():
				var c commit
				if err = readInstant(ctx, t.fs, i.file, &c); err == nil {
					err = l.addCommit(i, c)
				}
			case !i.done && i.plan != "" && slices.Contains([]string{"clustering", "replacecommit", "compaction", "logcompaction"}, i.action):
				var p plan
				if err = readInstant(ctx, t.fs, i.plan, &p); err == nil {
					l.addPlan(i, p)
				}
			}
			if errors.Is(err, fs.ErrNotExist) { // checkUnchanged judges that
				return nil
			}
			return err
		})
	}
	return l, group.Wait()
}

func (l *ledger) addCommit(i *instant, c commit) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.read[i.time], l.clustered[i.time] = true, c.Operation == "CLUSTER"
	for partition, ids := range c.Replaced {
		for _, id := range ids {
			l.replaced[fileGroup{partition, id}] = true
		}
	}
	for partition, writes := range c.Writes {
		if l.written[partition] == nil {
			l.written[partition] = map[string]int64{}
		}
		if i.action == "deltacommit" {
			l.lastDelta[partition] = max(l.lastDelta[partition], i.time)
		}
		for _, w := range writes {
			switch {
			case strings.HasSuffix(w.Path, "_hudiext"):
				return fmt.Errorf("read %s: files that another format wrote, as XTable lists them: %w", i.file, errors.ErrUnsupported)
			case !tally.Plausible(0, w.Records):
				return fmt.Errorf("read %s: %w", i.file, metafile.Corrupt("%s has %d records", w.Path, w.Records))
			}
			for _, name := range append(w.Logs, w.Path) {
				l.written[partition][path.Base(name)] = w.Records
			}
		}
	}
	return nil
}

func (l *ledger) addPlan(i *instant, p plan) {
	l.mu.Lock()
	defer l.mu.Unlock()
	groups := p.Compactions
	for _, g := range p.Clustering.Groups {
		groups = append(groups, g.Slices...)
	}
	partitions := map[string]bool{}
	for _, g := range groups {
		l.pending[g], partitions[g.Partition] = true, true
	}
	if len(p.Clustering.Groups) > 0 {
		l.clusterings = append(l.clusterings, catalog.Clustering{Instant: i.time, Partitions: slices.Sorted(maps.Keys(partitions)), Metadata: p.Extra})
	}
}

// checkUnchanged returns an error if files of this instant may have been deleted
// since the table was loaded. A listing would just lack them. Otherwise it returns
// the damage that the listing has shown.
func (t *Table) checkUnchanged(ctx context.Context, l *ledger, damage error) error {
	now, err := listTimeline(ctx, t.fs, t.config.timelineDir)
	if err != nil {
		return err
	}
	if len(t.timeline.instants) == 0 && len(now.instants) > 0 {
		return nil // those files are from the first write, which has begun since
	}
	gone := func(why string, i *instant) error {
		return fmt.Errorf("%s at %s is gone, since %s %s: load the table again: %w", t.info.Location, t.info.Snapshot, why, i.time, fs.ErrNotExist)
	}
	for _, i := range t.timeline.writes {
		if still := now.instants[i.time]; !now.committed(i.time) || still != nil && !l.read[i.time] {
			return gone("it has lost the commit", i)
		}
	}
	if !slices.ContainsFunc(now.writes, func(i *instant) bool { return !t.timeline.committed(i.time) }) {
		return damage // only a later write makes a file fit for cleaning
	}
	for _, i := range now.instants {
		if i.action != "clean" || i.plan == "" || t.timeline.instants[i.time] != nil {
			continue
		}
		var p plan
		if err := readInstant(ctx, t.fs, i.plan, &p); err != nil {
			return err
		}
		if p.Retained.Time == "" || p.Retained.Time > t.info.Snapshot {
			return gone("it was cleaned at", i)
		}
	}
	return damage
}
