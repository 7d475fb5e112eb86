package sink

import (
	"slices"
	"sync"

	"github.com/slipway/slipway/sink/internal/native"
)

// buffers are the rows of a batch, both encoded and as the caller gave them.
type buffers[T any] struct {
	layout *native.Layout[T]
	block  *native.Block
	rows   []T
}

// spares recycles buffers. Its user serializes the calls.
//
// A spare's old rows are not cleared, which would cost as much as copying them.
// The garbage collector empties the pool, and so lets go of what they point to.
type spares[T any] struct {
	pool sync.Pool

	// The last batch, which the next is taken to resemble.
	layout *native.Layout[T]
	sizes  []int
	rows   int
}

func (s *spares[T]) expect(b buffers[T]) {
	s.layout, s.sizes, s.rows = b.layout, b.block.Sizes(s.sizes[:0]), len(b.rows)
}

func (s *spares[T]) get(layout *native.Layout[T]) buffers[T] {
	if b, ok := s.pool.Get().(*buffers[T]); ok && b.layout == layout {
		return *b
	}
	b := buffers[T]{layout: layout, block: layout.Schema.NewBlock()}
	if layout == s.layout {
		b.block.Reserve(s.sizes)
		b.rows = slices.Grow(b.rows, s.rows)
	}
	return b
}

func (s *spares[T]) put(b buffers[T]) {
	b.block.Reset()
	b.rows = b.rows[:0]
	s.pool.Put(&b)
}
