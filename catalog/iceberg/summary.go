package iceberg

import (
	"encoding/binary"

	"github.com/slipway/slipway/catalog/internal/tally"
	"github.com/slipway/slipway/internal/lru"
)

// Summaries remembers what each manifest adds to a table's health. A manifest never
// changes, so after a commit only the new ones are read.
//
// It is safe for concurrent use, and catalogs may share one.
type Summaries struct {
	kept *lru.Map[manifest, summary]
}

// NewSummaries returns Summaries that take at most so many bytes, or 32 MiB if that
// is zero. A manifest takes about 400, and 22 more for each partition in it. The
// summaries that were used longest ago go first.
func NewSummaries(maxBytes int64) *Summaries {
	if maxBytes == 0 {
		maxBytes = 32 << 20
	}
	return &Summaries{lru.New[manifest, summary](maxBytes)}
}

func (s *Summaries) get(m manifest) (summary, bool) {
	if s == nil || s.kept == nil {
		return summary{}, false
	}
	return s.kept.Get(m)
}

func (s *Summaries) put(m manifest, sum summary) {
	if s != nil && s.kept != nil {
		s.kept.Put(m, sum, int64(128+len(m.path)+cap(sum.rows)))
	}
}

func (s *Summaries) forget(list []manifest) {
	if s != nil && s.kept != nil {
		for _, m := range list {
			s.kept.Delete(m)
		}
	}
}

// A summary is one manifest's live files.
type summary struct {
	spec           int
	files, records int64

	// shared is the rest of the Puffin file around each deletion vector, summed up.
	shared int64

	// since is when the manifest was added. The rows' times count from it, and so are mostly zero.
	since int64

	// rows are pairs of a tally.Key and tally.Files. As varints they take a tenth
	// of the memory of structs, and nothing of the garbage collector's time.
	rows []byte
}

func appendRow(rows []byte, key tally.Key, f tally.Files) []byte {
	rows = append(binary.AppendVarint(rows, int64(len(key))), key...)
	for _, n := range [...]int64{int64(f.Kind), f.Count, f.Bytes, f.Records, f.Written, int64(bit(f.Compacted))} {
		rows = binary.AppendVarint(rows, n)
	}
	return rows
}

func bit(set bool) byte {
	if set {
		return 1
	}
	return 0
}

func (s summary) addTo(partitions tally.Partitions) {
	rows := s.rows
	next := func() int64 {
		if b := rows[0]; b < 0x80 { // as most are
			rows = rows[1:]
			return int64(b>>1) ^ -int64(b&1)
		}
		value, n := binary.Varint(rows)
		rows = rows[n:]
		return value
	}
	for len(rows) > 0 {
		size := next()
		key := rows[:size]
		rows = rows[size:]
		partitions.Add(key, tally.Files{Kind: tally.Kind(next()), Count: next(), Bytes: next(), Records: next(), Written: s.since + next(), Compacted: next() == 1})
	}
}
