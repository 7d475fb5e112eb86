// Package native encodes rows into ClickHouse's Native format.
//
// The driver's own columns wrap, cut or zero a value that does not fit, and
// cannot take back half a row. These check every value, and build a block as
// plain bytes, so that each retry sends exactly what the first attempt sent.
package native

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ClickHouse/ch-go/proto"
)

// A Column is a column that an INSERT can name.
type Column struct {
	Name       string
	Type       string
	HasDefault bool // a DEFAULT expression, not just its type's zero

	// Unusable says why no block can have this column.
	Unusable error
}

// A Schema is the list of columns in a block.
type Schema struct {
	Names []string
	Types []*Type

	// ID is the same for schemas of the same names and types.
	ID string

	ends []int // where each column's streams end
}

// NewSchema parses the columns' types.
func NewSchema(columns []Column) (*Schema, error) {
	s := &Schema{}
	var (
		streams int
		id      strings.Builder
	)
	for _, c := range columns {
		t, err := parseType(c.Type)
		if err = cmp.Or(c.Unusable, err); err != nil {
			return nil, fmt.Errorf("column %q: %w", c.Name, err)
		}
		t.place(&streams)
		fmt.Fprintf(&id, "%q %q,", c.Name, t.wire)
		s.Names, s.Types, s.ends = append(s.Names, c.Name), append(s.Types, t), append(s.ends, streams)
	}
	s.ID = id.String()
	return s, nil
}

// place numbers the type's streams in the order in which they are sent.
func (t *Type) place(next *int) {
	if t.Nullable {
		t.nulls = *next
		*next++
	}
	if t.Kind != Tuple {
		t.data = *next
		*next++
	}
	for _, elem := range t.Elems {
		elem.place(next)
	}
}

// A Block is rows in columnar form. A column is one or more streams of bytes:
// null marks, array offsets, values. Put methods of [Type] add to the row in
// progress, which Commit keeps and Rollback drops.
type Block struct {
	schema  *Schema
	streams [][]byte
	marks   []int // the streams' lengths after the last whole row
	rows    int
	size    int
}

// NewBlock returns an empty block.
func (s *Schema) NewBlock() *Block {
	streams := s.ends[len(s.ends)-1]
	return &Block{schema: s, streams: make([][]byte, streams), marks: make([]int, streams)}
}

// Sizes appends the length of each stream to sizes.
func (b *Block) Sizes(sizes []int) []int { return append(sizes, b.marks...) }

// Reserve makes room for a little more than a block of these Sizes.
func (b *Block) Reserve(sizes []int) {
	for i, n := range sizes {
		b.streams[i] = slices.Grow(b.streams[i], n+n/16)
	}
}

// Schema returns the block's schema.
func (b *Block) Schema() *Schema { return b.schema }

// Rows returns the number of committed rows.
func (b *Block) Rows() int { return b.rows }

// Size returns the bytes of the committed rows.
func (b *Block) Size() int { return b.size }

// Commit ends the rows in progress, unless that would make the block larger
// than limit, and reports whether it did.
func (b *Block) Commit(rows, limit int) bool {
	size := 0
	for _, s := range b.streams {
		size += len(s)
	}
	if size > limit {
		return false
	}
	for i, s := range b.streams {
		b.marks[i] = len(s)
	}
	b.rows, b.size = b.rows+rows, size
	return true
}

// Rollback drops the rows in progress.
func (b *Block) Rollback() {
	for i, n := range b.marks {
		b.streams[i] = b.streams[i][:n]
	}
}

// Reset empties the block and keeps its memory.
func (b *Block) Reset() {
	clear(b.marks)
	b.Rollback()
	b.rows, b.size = 0, 0
}

// Digest writes bytes that differ for any two blocks that differ. They are a part
// of the token of a keyed batch, which the server stores: a change to them would
// duplicate a replay that spans an upgrade.
func (b *Block) Digest(w io.Writer) {
	fmt.Fprintf(w, "%s%d", b.schema.ID, b.marks)
	for _, s := range b.streams {
		_, _ = w.Write(s) // a hash does not fail
	}
}

// Input presents the block to the driver. onEncode is called when the driver
// asks for data: until then, none can have been sent.
func (b *Block) Input(onEncode func()) proto.Input {
	input := make(proto.Input, len(b.schema.Names))
	from := 0
	for i, to := range b.schema.ends {
		input[i].Name = b.schema.Names[i]
		input[i].Data = rawColumn{b.schema.Types[i].wire, b.rows, b.streams[from:to], onEncode}
		from = to
	}
	return input
}

type rawColumn struct {
	wire     string
	rows     int
	streams  [][]byte
	onEncode func()
}

func (c rawColumn) Type() proto.ColumnType { return proto.ColumnType(c.wire) }
func (c rawColumn) Rows() int              { return c.rows }

func (c rawColumn) EncodeColumn(buf *proto.Buffer) {
	c.onEncode()
	for _, s := range c.streams {
		buf.PutRaw(s)
	}
}

func (c rawColumn) WriteColumn(w *proto.Writer) { w.ChainBuffer(c.EncodeColumn) }
