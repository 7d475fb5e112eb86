package eventlog

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/OneOfOne/xxhash"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// errCut says that packed data ends within a block, as it may while Spark writes.
var errCut = fmt.Errorf("%w: it ends within a compressed block", ErrCorrupt)

const (
	lz4Magic    = "LZ4Block"
	snappyMagic = "\x82SNAPPY\x00"

	// maxBlock is the largest that lz4-java allows.
	maxBlock = 32 << 20
)

// unpack tells the codec by the first bytes, since a file's name does not survive every download.
func unpack(file io.Reader) (io.ReadCloser, error) {
	in := bufio.NewReaderSize(file, 4<<20) // few requests to an object store
	head, err := in.Peek(8)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	switch begins := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }; {
	case begins("\x28\xb5\x2f\xfd"):
		frames, err := zstd.NewReader(in, zstd.WithDecoderMaxWindow(128<<20))
		return cutReader{frames.IOReadCloser()}, err
	case begins("\x1f\x8b"):
		members, err := gzip.NewReader(in)
		return cutReader{members}, err
	case begins(lz4Magic):
		return cutReader{&blocks{in: in, next: (*blocks).lz4}}, nil
	case begins("\x04\x22\x4d\x18"): // as the lz4 command writes it
		return cutReader{io.NopCloser(lz4.NewReader(in))}, nil
	case begins(snappyMagic):
		return cutReader{&blocks{in: in, next: (*blocks).snappy}}, nil
	case begins("ZV\x00"), begins("ZV\x01"):
		return nil, fmt.Errorf("the codec lzf: %w", errors.ErrUnsupported)
	}
	return io.NopCloser(in), nil
}

type cutReader struct{ io.ReadCloser }

func (c cutReader) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	if err == io.ErrUnexpectedEOF { //nolint:errorlint // A wrapped one is the storage's, and no end of the log.
		err = errCut
	}
	return n, err
}

// blocks reads the streams of lz4-java and snappy-java, which are not those codecs' standard frames.
type blocks struct {
	in   io.Reader
	next func(*blocks) error

	packed, plain, unread []byte
}

func (b *blocks) Read(p []byte) (int, error) {
	for len(b.unread) == 0 {
		if err := b.next(b); err != nil {
			return 0, err
		}
		b.unread = b.plain
	}
	n := copy(p, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}

func (*blocks) Close() error { return nil }

// take reads n bytes of a block that has begun.
func (b *blocks) take(n uint32) error {
	if n > 2*maxBlock {
		return fmt.Errorf("%w: a compressed block claims %d bytes", ErrCorrupt, n)
	}
	b.packed = slices.Grow(b.packed[:0], int(n))[:n]
	_, err := io.ReadFull(b.in, b.packed)
	if err == io.EOF {
		return io.ErrUnexpectedEOF
	}
	return err
}

var errBlock = fmt.Errorf("%w: a compressed block is damaged", ErrCorrupt)

func (b *blocks) lz4() error {
	var header struct {
		Magic                   [8]byte
		Token                   byte
		Packed, Plain, Checksum uint32
	}
	if err := binary.Read(b.in, binary.LittleEndian, &header); err != nil {
		return err
	}
	if string(header.Magic[:]) != lz4Magic || header.Plain > maxBlock || header.Packed > header.Plain+header.Plain/255+16 {
		return errBlock
	}
	if err := b.take(header.Packed); err != nil {
		return err
	}
	b.plain = slices.Grow(b.plain[:0], int(header.Plain))[:header.Plain]
	if stored := header.Token&0xf0 == 0x10; stored {
		copy(b.plain, b.packed)
	} else if _, err := lz4.UncompressBlock(b.packed, b.plain); err != nil {
		return errBlock
	}
	if header.Plain > 0 && xxhash.Checksum32S(b.plain, 0x9747b28c)&0x0fffffff != header.Checksum {
		return errBlock
	}
	return nil
}

func (b *blocks) snappy() error {
	var length [4]byte
	if _, err := io.ReadFull(b.in, length[:]); err != nil {
		return err
	}
	if b.plain = b.plain[:0]; string(length[:]) == snappyMagic[:4] { // a stream begins, with a header of 16 bytes
		return b.take(12)
	}
	if err := b.take(binary.BigEndian.Uint32(length[:])); err != nil {
		return err
	}
	size, err := snappy.DecodedLen(b.packed)
	if err != nil || size > maxBlock {
		return errBlock
	}
	if b.plain, err = snappy.Decode(b.plain[:cap(b.plain)], b.packed); err != nil {
		return errBlock
	}
	return nil
}
