package iceberg

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"sync"

	"github.com/apache/iceberg-go"
	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/catalog"
)

// Health implements [catalog.Table]. It streams the manifests, several at a
// time, and skips their column statistics.
func (t *Table) Health(ctx context.Context) (catalog.Health, error) {
	health := catalog.Health{Info: t.Info()}
	snapshot := t.table.CurrentSnapshot()
	if snapshot == nil {
		return health, ctx.Err()
	}
	manifests, err := snapshot.Manifests(readOnly{ctx, t.fs})
	if err != nil {
		return catalog.Health{}, fmt.Errorf("iceberg: read %s: %w", snapshot.ManifestList, err)
	}

	var mu sync.Mutex
	partitions := map[string]struct{}{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, manifest := range manifests {
		group.Go(func() error {
			s, err := summarize(readOnly{ctx, t.fs}, manifest)
			if err != nil {
				return fmt.Errorf("iceberg: read %s: %w", manifest.FilePath(), err)
			}
			mu.Lock()
			defer mu.Unlock()
			health.Add(s.totals)
			maps.Copy(partitions, s.partitions)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return catalog.Health{}, err
	}
	health.Partitions = len(partitions)
	return health, nil
}

// A summary is what one manifest adds to a table's health.
type summary struct {
	totals     catalog.Totals
	partitions map[string]struct{}
}

func summarize(fs readOnly, manifest iceberg.ManifestFile) (summary, error) {
	s := summary{partitions: map[string]struct{}{}}
	for entry, err := range iceberg.EntriesWithProjection(fs, manifest, true, iceberg.ManifestEntryProjection{}) {
		if err != nil {
			return summary{}, err
		}
		file := entry.DataFile()
		if file.ContentType() != iceberg.EntryContentData {
			s.totals.DeleteFiles++
			continue
		}
		s.totals.AddFile(file.FileSizeBytes(), file.Count())
		s.partitions[fmt.Sprintf("%d %#v", manifest.PartitionSpecID(), file.Partition())] = struct{}{}
	}
	// A manifest that was cut between two blocks reads without an error. Format
	// version 1 need not give the counts.
	added, existing := int64(manifest.AddedDataFiles()), int64(manifest.ExistingDataFiles())
	if live := s.totals.Files + s.totals.DeleteFiles; added >= 0 && existing >= 0 && live < added+existing {
		return summary{}, fmt.Errorf("it has %d live files, and the manifest list says %d", live, added+existing)
	}
	return s, nil
}
