package sink

import "fmt"

// appendLocked adds s.row to b, on a receipt unless that is nil.
func (s *Sink[T]) appendLocked(b *batch[T], r *Receipt) error {
	before := b.block.Size()
	b.rows = append(b.rows, s.row)
	err := b.layout.Append(b.block, &s.row)
	if err == nil && !b.block.Commit(1, before+s.cfg.BufferBytes) {
		err = fmt.Errorf("the row is larger than Config.BufferBytes (%d)", s.cfg.BufferBytes)
	}
	if err != nil {
		b.rollback()
		return err
	}
	s.acceptLocked(b, 1, b.block.Size()-before, r)
	return nil
}

// maxRun keeps a run's rows in the processor's cache from one column to the next.
const maxRun = 256

// runLengthLocked returns how many of n rows are likely to fit in b together.
func (s *Sink[T]) runLengthLocked(b *batch[T], n int) int {
	if b.layout.AppendAll == nil || len(b.rows) == 0 {
		return 1
	}
	average := b.block.Size()/len(b.rows) + s.rowSize()
	return min(n, maxRun, s.cfg.BatchRows-len(b.rows), s.bytesLeftLocked(b)/(2*average))
}

func (s *Sink[T]) bytesLeftLocked(b *batch[T]) int {
	return min(s.cfg.BatchBytes-b.block.Size(), s.cfg.BufferBytes-s.held)
}

// appendRunLocked adds all of rows to b, or else none.
func (s *Sink[T]) appendRunLocked(b *batch[T], rows []T, r *Receipt) bool {
	before := b.block.Size()
	b.rows = append(b.rows, rows...)
	if !b.layout.AppendAll(b.block, b.rows[b.block.Rows():]) || !b.block.Commit(len(rows), before+s.bytesLeftLocked(b)) {
		b.rollback()
		return false
	}
	s.acceptLocked(b, len(rows), b.block.Size()-before, r)
	return true
}

// acceptLocked accounts for the last rows of b.
func (s *Sink[T]) acceptLocked(b *batch[T], rows, bytes int, r *Receipt) {
	s.chargeLocked(b, bytes+rows*s.rowSize())
	if r == nil {
		return
	}
	from, to := len(b.rows)-rows, len(b.rows)
	if last := len(b.claims) - 1; last >= 0 && b.claims[last].receipt == r && b.claims[last].to == from {
		b.claims[last].to = to
		return
	}
	b.claims = append(b.claims, claim{r, from, to})
	r.waiting++
}

// rollback drops the rows that the block has not committed.
func (b *batch[T]) rollback() {
	b.block.Rollback()
	b.rows = b.rows[:b.block.Rows()]
}
