// Package skim reads a few fields of each record in an Avro container file, and
// passes over the others without decoding them.
//
// It compiles the writer's schema once into steps, and allocates nothing for a
// record. That leaves decompression as nearly all the cost of a manifest.
package skim

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/slipway/slipway/catalog/internal/metafile"
)

// maxBlock bounds a block before and after decompression, and a header's entry.
// Writers aim at blocks of 64 KiB.
const maxBlock = 256 << 20

// A Reader reads one file after another, and keeps its buffers and its compiled
// steps between them. It is not safe for concurrent use.
type Reader struct {
	pick   Pick
	schema []byte // that step was compiled for
	step   Step

	in     *bufio.Reader
	src    *io.SectionReader
	header map[string]string
	sync   [16]byte
	raw    []byte
	codecs
}

// NewReader returns a Reader that applies pick to each record.
func NewReader(pick Pick) *Reader {
	return &Reader{pick: pick, in: bufio.NewReaderSize(nil, 16<<10), header: map[string]string{}}
}

// Header returns an entry of the current file's metadata, if it is a short one.
func (r *Reader) Header(key string) string { return r.header[key] }

// Read calls visit after each record of a file.
func (r *Reader) Read(file io.ReaderAt, size int64, visit func() error) error {
	r.src = io.NewSectionReader(file, 0, size)
	r.in.Reset(r.src)
	err := r.readHeader()
	for err == nil && r.left() > 0 {
		err = r.readBlock(visit)
	}
	if errors.Is(err, errShort) {
		return metafile.Corrupt("it ends too soon, at %d bytes", size)
	}
	return err
}

var errShort = errors.New("short file")

func (r *Reader) left() int64 {
	read, _ := r.src.Seek(0, io.SeekCurrent)
	return r.src.Size() - read + int64(r.in.Buffered())
}

func (r *Reader) long() (int64, error) {
	next, err := r.in.Peek(int(min(binary.MaxVarintLen64, r.left())))
	if err != nil {
		return 0, err
	}
	value, n := binary.Varint(next)
	if n <= 0 {
		return 0, errShort
	}
	_, err = r.in.Discard(n)
	return value, err
}

// next returns n bytes, which are valid until the next call.
func (r *Reader) next(n int64) ([]byte, error) {
	switch {
	case n < 0 || n > r.left():
		return nil, errShort
	case n > maxBlock:
		return nil, errTooLarge
	}
	r.raw = slices.Grow(r.raw[:0], int(n))[:n]
	_, err := io.ReadFull(r.in, r.raw)
	return r.raw, err
}

func (r *Reader) counted() ([]byte, error) {
	n, err := r.long()
	if err != nil {
		return nil, err
	}
	return r.next(n)
}

func (r *Reader) readHeader() error {
	magic, err := r.next(4)
	if err != nil {
		return err
	}
	if string(magic) != "Obj\x01" {
		return metafile.Corrupt("it is not an Avro file")
	}
	clear(r.header)
	for {
		n, err := r.long()
		if n < 0 { // the block's size follows
			n = -n
			_, err = r.long()
		}
		if err == nil && n == 0 {
			break
		}
		for ; err == nil && n > 0; n-- {
			err = r.readEntry()
		}
		if err != nil {
			return err
		}
	}
	if _, ok := r.header["avro.schema"]; !ok {
		return metafile.Corrupt("it has no schema")
	}
	sync, err := r.next(int64(len(r.sync)))
	copy(r.sync[:], sync)
	return err
}

func (r *Reader) readEntry() error {
	value, err := r.counted()
	if err != nil {
		return err
	}
	key := string(value)
	if value, err = r.counted(); err != nil {
		return err
	}
	if r.header[key] = ""; len(value) <= 64 {
		r.header[key] = string(value)
	}
	if key != "avro.schema" || r.step != nil && bytes.Equal(value, r.schema) {
		return nil
	}
	r.schema, r.step = append(r.schema[:0], value...), nil
	t, err := parseSchema(value)
	if err == nil {
		r.step, err = r.pick(t)
	}
	if err != nil {
		return metafile.Corrupt("its schema: %w", err)
	}
	return nil
}

func (r *Reader) readBlock(visit func() error) error {
	records, err := r.long()
	if err != nil {
		return err
	}
	block, err := r.counted()
	if err != nil {
		return err
	}
	if block, err = r.decompress(r.header["avro.codec"], block); err != nil {
		return err
	}
	c := &Cursor{buf: block, bad: records < 0 || records > int64(len(block))}
	for ; records > 0 && !c.bad; records-- {
		if r.step(c); !c.bad {
			if err := visit(); err != nil {
				return err
			}
		}
	}
	if c.bad || c.pos != len(block) {
		return metafile.Corrupt("a block does not fit its schema")
	}
	sync, err := r.next(int64(len(r.sync)))
	if err == nil && [16]byte(sync) != r.sync {
		return metafile.Corrupt("a block does not end with the file's marker")
	}
	return err
}

var errTooLarge = fmt.Errorf("a block is larger than the limit of %d MiB: %w", maxBlock>>20, errors.ErrUnsupported)
