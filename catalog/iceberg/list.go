package iceberg

import (
	"context"
	"errors"
	"fmt"

	"github.com/slipway/slipway/catalog"
	"github.com/slipway/slipway/catalog/iceberg/internal/skim"
	"github.com/slipway/slipway/catalog/internal/metafile"
	"github.com/slipway/slipway/catalog/storage"
)

// unknown stands for a figure that format version 1 leaves out.
const unknown = -1

// A manifest is an entry of a manifest list.
type manifest struct {
	path    string
	length  int64
	spec    int
	deletes bool

	// snapshot has added it. Its entries that name no other are from that one.
	snapshot int64

	// files and records count its live entries.
	files, records int64
}

var errEncrypted = fmt.Errorf("encrypted metadata: %w", errors.ErrUnsupported)

// manifests returns the current snapshot's.
func (t *Table) manifests(ctx context.Context) ([]manifest, error) {
	defer catalog.ManifestList.Begin(ctx)()
	list, err := t.readList(ctx, t.current)
	if err != nil {
		return nil, err
	}
	// A list that was cut between two blocks is a valid Avro file, and only the
	// snapshot's totals show the loss. But writers carry those from one snapshot to
	// the next, errors included, so a gap that the parent has too is theirs.
	gap := shortfall(t.current, list)
	if gap > 0 && t.parent != nil {
		before, err := t.readList(ctx, t.parent)
		if err != nil {
			return nil, err
		}
		gap -= shortfall(t.parent, before)
	}
	if gap > 0 {
		return nil, fmt.Errorf("read %s: %w", t.current.ManifestList,
			metafile.Corrupt("it lacks %d of the files that the snapshot's summary in %s counts", gap, t.file))
	}
	return list, nil
}

func shortfall(s *snapshot, list []manifest) int64 {
	data, deletes := s.Totals.DataFiles.value, s.Totals.DeleteFiles.value
	for _, m := range list {
		switch {
		case m.files == unknown:
			return 0
		case m.deletes:
			deletes -= m.files
		default:
			data -= m.files
		}
	}
	return max(data, 0) + max(deletes, 0)
}

func (t *Table) readList(ctx context.Context, s *snapshot) (list []manifest, err error) {
	if s.KeyID != "" {
		return nil, errEncrypted
	}
	if s.ManifestList == "" {
		for _, path := range s.Manifests {
			list = append(list, manifest{path: path, length: unknown, spec: unknown, files: unknown, records: unknown})
		}
		return list, nil
	}

	type entry struct {
		path, key                                []byte
		length, spec, content, snapshot          int64
		added, existing, addedRows, existingRows int64
	}
	blank := entry{added: unknown, existing: unknown, addedRows: unknown, existingRows: unknown}
	e := blank
	reader := skim.NewReader(skim.Record(
		map[int]skim.Pick{500: skim.Bytes(&e.path), 501: skim.Long(&e.length), 502: skim.Long(&e.spec)},
		map[int]skim.Pick{
			503: skim.Long(&e.snapshot), 504: skim.Long(&e.added), 505: skim.Long(&e.existing), 512: skim.Long(&e.addedRows), 513: skim.Long(&e.existingRows),
			517: skim.Long(&e.content), 519: skim.Bytes(&e.key),
		}))
	err = metafile.Use(ctx, t.fs, s.ManifestList, func(file storage.File) error {
		return reader.Read(file, file.Size(), func() error {
			if len(e.key) > 0 {
				return errEncrypted
			}
			if _, ok := t.specs[int(e.spec)]; !ok {
				return metafile.Corrupt("it refers to the partition spec %d, which %s lacks", e.spec, t.file)
			}
			list = append(list, manifest{
				path: string(e.path), length: e.length, spec: int(e.spec), deletes: e.content != 0, snapshot: e.snapshot,
				files: sum(e.added, e.existing), records: sum(e.addedRows, e.existingRows),
			})
			e = blank
			return nil
		})
	})
	return list, err
}

func sum(a, b int64) int64 {
	if a < 0 || b < 0 {
		return unknown
	}
	return a + b
}
