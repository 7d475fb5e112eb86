package sink

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Write encodes rows into the buffer, and blocks while that is full. They are
// sent in the background, in no particular order; [Sink.Flush] waits for them.
//
// An error is a [*WriteError] that holds the rows which were not taken: each
// with a value that does not fit, and all that were left when ctx was done or
// the sink was closed. The other rows were taken.
//
// The caller may reuse the slice, and whatever the rows point to, when Write
// returns. That does not change what is stored, but it does show in the copies
// that [Sink.Undelivered] returns.
func (s *Sink[T]) Write(ctx context.Context, rows ...T) error {
	var refused []Failure[T]
	for len(rows) > 0 {
		n, freed, err := s.take(rows, &refused)
		if rows = rows[n:]; freed != nil {
			select {
			case <-freed:
			case <-ctx.Done():
				err = context.Cause(ctx)
			}
		}
		if err != nil {
			refused = append(refused, Failure[T]{Rows: slices.Clone(rows), Outcome: NotWritten, Err: err})
			break
		}
	}
	if refused == nil {
		return nil
	}
	return &WriteError[T]{Failures: refused}
}

// stride is how many rows one writer encodes before others get the lock.
const stride = 4096

// take consumes the first n rows. If the buffer is full it returns a channel to
// wait on.
func (s *Sink[T]) take(rows []T, refused *[]Failure[T]) (n int, freed <-chan struct{}, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return 0, nil, ErrClosed
	}
	var b *batch[T]
	defer func() { // a row's own marshalling code may panic
		if b != nil && !b.sealed {
			b.block.Rollback()
		}
	}()

	for ; n < min(len(rows), stride); n++ {
		if s.held >= s.cfg.BufferBytes {
			freed, err = s.fullLocked()
			return n, freed, err
		}
		s.row = rows[n]
		layout, err := s.encoder.Layout(&s.row)
		if err == nil {
			if b == nil || b.sealed || b.layout != layout {
				b = s.batchLocked(layout)
			}
			err = s.appendLocked(b)
		}
		if err != nil {
			*refused = append(*refused, Failure[T]{Rows: []T{s.row}, Outcome: NotWritten, Err: err})
		} else if b.block.Rows() >= s.cfg.BatchRows || b.block.Size() >= s.cfg.BatchBytes {
			s.sealLocked(b)
			s.dispatchLocked(b)
		}
	}
	return n, nil, nil
}

// appendLocked adds s.row to b.
func (s *Sink[T]) appendLocked(b *batch[T]) error {
	before := b.block.Size()
	err := b.layout.Append(b.block, &s.row)
	if err == nil && !b.block.Commit(before+s.cfg.BufferBytes) {
		err = fmt.Errorf("the row is larger than Config.BufferBytes (%d)", s.cfg.BufferBytes)
	}
	if err != nil {
		b.block.Rollback()
		return err
	}
	b.rows = append(b.rows, s.row)
	s.chargeLocked(b, b.block.Size()-before+s.rowSize())
	return nil
}

// fullLocked starts whatever could make room, and returns what to wait on.
func (s *Sink[T]) fullLocked() (<-chan struct{}, error) {
	if len(s.pending) == 0 {
		return nil, errors.Join(errFullOfUndelivered, summarize(s.undelivered))
	}
	for _, b := range s.open {
		s.dispatchLocked(b)
	}
	return s.freed, nil
}

var errFullOfUndelivered = errors.New("the buffer is full of undelivered rows")

func (s *Sink[T]) signalLocked() {
	close(s.freed)
	s.freed = make(chan struct{})
}
