package compaction

import "github.com/slipway/slipway/internal/units"

// A jobSize bounds one job. Its driver holds a task for each file, and its statement a term for each partition.
type jobSize struct{ bytes, files, partitions int64 }

func (s jobSize) over(n int64) jobSize {
	return jobSize{max(s.bytes/n, 1), max(s.files/n, 1), max(s.partitions/n, 1)}
}

// add adds a partition's work, in slices if it is too much for one job.
func (t *table) add(u unit) {
	u.yield = yield(u.files, u.after, u.bytes)
	n := max((u.bytes+t.job.bytes-1)/t.job.bytes, (u.files+t.job.files-1)/t.job.files, 1)
	if n > 1 && !t.format.slices() {
		t.warn("its procedure cannot stop within a partition, so one above %s is a single job that commits in steps", units.Bytes(t.job.bytes))
		n = 1
	}
	// A slice of single files would merge none.
	n = max(min(n, u.files/2), 1)
	for left := u; n > 0; n-- {
		slice := u
		slice.files, slice.bytes = (left.files+n-1)/n, (left.bytes+n-1)/n
		slice.after, slice.sliced = max((slice.bytes+t.target-1)/t.target, 1), slice.files < u.files
		left.files, left.bytes = left.files-slice.files, left.bytes-slice.bytes
		t.units = append(t.units, &slice)
	}
}

// pieces packs the units, which are ranked, into jobs. Those with deletes need other options, and so are kept apart.
func (t *table) pieces() (pieces []Piece) {
	type bin struct {
		Piece
		units []*unit
	}
	var (
		bins []*bin
		open = map[bool]*bin{}
	)
	for _, u := range t.units {
		b := open[u.deletes]
		if b == nil || u.sliced || b.Bytes+u.bytes > t.job.bytes || b.Files+u.files > t.job.files || int64(len(b.units)) == t.job.partitions {
			b = &bin{Piece: t.piece(Rewrite)}
			if bins = append(bins, b); u.sliced {
				b.Lane = t.Name + "/" + u.partition.Path
			} else {
				open[u.deletes] = b
			}
		}
		b.units, b.Partitions = append(b.units, u), append(b.Partitions, u.partition.Path)
		b.Files, b.Bytes, b.FilesAfter = b.Files+u.files, b.Bytes+u.bytes, b.FilesAfter+u.after
	}
	for _, b := range bins {
		t.format.describe(&b.Piece, b.units)
		pieces = append(pieces, b.Piece)
	}
	return append(pieces, t.format.others(pieces)...)
}

func (t *table) piece(kind Kind) Piece {
	return Piece{Kind: kind, Table: t.Name, Format: t.Health.Format, NoOtherWriter: t.NoOtherWriter, Conf: map[string]string{}}
}
