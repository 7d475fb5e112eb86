package sink

import (
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/slipway/slipway/sink/internal/cluster"
	"github.com/slipway/slipway/sink/internal/native"
)

// A batch is rows that are sent as one block under one token.
//
// It is dispatched when it is due, but sealed only when it is full or its turn
// has come. So while all inserts are busy, writers that flush share a batch
// instead of making a tiny part each.
type batch[T any] struct {
	buffers[T]
	token      string
	bytes      int // its share of Sink.held
	timer      *time.Timer
	dispatched bool
	sealed     bool

	done     chan struct{}
	failures []Failure[T] // set before done is closed
}

// buffers are the rows of a batch, both encoded and as the caller gave them.
type buffers[T any] struct {
	layout *native.Layout[T]
	block  *native.Block
	rows   []T
}

const (
	// batchOverhead is charged for each batch, which bounds their number.
	batchOverhead = 8 << 10

	maxSpare = 8
)

func (s *Sink[T]) rowSize() int { return int(unsafe.Sizeof(s.row)) }

// batchLocked returns the open batch of a layout.
func (s *Sink[T]) batchLocked(layout *native.Layout[T]) *batch[T] {
	if b := s.open[layout]; b != nil {
		return b
	}
	b := s.newBatchLocked(layout)
	s.open[layout] = b
	b.timer = time.AfterFunc(s.cfg.BatchAge, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.dispatchLocked(b)
	})
	return b
}

func (s *Sink[T]) newBatchLocked(layout *native.Layout[T]) *batch[T] {
	s.serial++
	b := &batch[T]{token: fmt.Sprintf("%s-%d", s.id, s.serial), done: make(chan struct{})}
	if i := slices.IndexFunc(s.spare, func(spare buffers[T]) bool { return spare.layout == layout }); i >= 0 {
		b.buffers = s.spare[i]
		s.spare = slices.Delete(s.spare, i, i+1)
	} else {
		b.buffers = buffers[T]{layout: layout, block: layout.Schema.NewBlock()}
	}
	s.pending[b] = struct{}{}
	s.chargeLocked(b, batchOverhead)
	return b
}

func (s *Sink[T]) chargeLocked(b *batch[T], bytes int) {
	b.bytes += bytes
	s.held += bytes
}

func (s *Sink[T]) sealLocked(b *batch[T]) {
	if !b.sealed {
		b.sealed = true
		b.timer.Stop()
		delete(s.open, b.layout)
	}
}

func (s *Sink[T]) dispatchLocked(b *batch[T]) {
	if b.dispatched {
		return
	}
	b.dispatched = true
	if len(b.rows) == 0 { // its only rows were refused
		s.sealLocked(b)
		s.endLocked(b)
		return
	}
	s.deliveries.Go(func() { s.deliver(b) })
}

func (s *Sink[T]) deliver(b *batch[T]) {
	inDoubt, err := s.cluster.Deliver(s.ctx, func() cluster.Payload {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.sealLocked(b)
		return cluster.Payload{Block: b.block, Token: b.token}
	})
	if err != nil {
		b.failures = []Failure[T]{{Rows: slices.Clone(b.rows), Outcome: outcomeOf(inDoubt), Err: err}}
	} else if s.encoder.Committed != nil {
		s.encoder.Committed(b.rows)
	}

	committed := len(b.rows)
	clear(b.rows) // or a spare would keep alive what they point to
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range b.failures {
		committed -= len(f.Rows)
		s.keepLocked(f, b.bytes*len(f.Rows)/len(b.rows))
	}
	s.counts.Committed += int64(committed)
	s.metrics.count(committed, "committed")
	s.endLocked(b)
}

func (s *Sink[T]) endLocked(b *batch[T]) {
	b.block.Reset()
	b.rows = b.rows[:0]
	if len(s.spare) == maxSpare {
		s.spare = slices.Delete(s.spare, 0, 1)
	}
	s.spare = append(s.spare, b.buffers)
	b.buffers = buffers[T]{}

	s.held -= b.bytes
	delete(s.pending, b)
	close(b.done)
	s.signalLocked()
}
