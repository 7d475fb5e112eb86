package eventlog

import (
	"bytes"
	"errors"
	"strconv"
	"time"

	"github.com/go-faster/jx"
)

// A cursor walks the JSON of one event. It skips each value that is not asked for, and
// gives the zero value for one that has another type, since that varies among releases.
type cursor struct {
	d      jx.Decoder
	unread bool // the value of the current field or element
	err    error
}

func (c *cursor) reset(data []byte) {
	c.d.ResetBytes(data)
	c.unread, c.err = true, nil
}

func isWhole(event []byte) bool { return jx.Valid(event) }

// takes reports whether the next value has this type, and is the caller's to read.
func (c *cursor) takes(want jx.Type) bool {
	if c.err != nil || c.d.Next() != want {
		return false
	}
	c.unread = false
	return true
}

func (c *cursor) skipUnread() error {
	if c.unread && c.err == nil {
		c.err = c.d.Skip()
	}
	c.unread = false
	return c.err
}

var errStop = errors.New("stop")

// fields yields an object's keys, each of which is valid until its value is read. After a break the event cannot be read on.
func (c *cursor) fields(yield func(key []byte) bool) {
	if !c.takes(jx.Object) {
		return
	}
	err := c.d.ObjBytes(func(_ *jx.Decoder, key []byte) error {
		if c.unread = true; !yield(key) {
			return errStop
		}
		return c.skipUnread()
	})
	if c.err == nil && !errors.Is(err, errStop) {
		c.err = err
	}
}

// each calls read for each element of an array.
func (c *cursor) each(read func()) {
	if !c.takes(jx.Array) {
		return
	}
	err := c.d.Arr(func(*jx.Decoder) error {
		c.unread = true
		read()
		return c.skipUnread()
	})
	if c.err == nil {
		c.err = err
	}
}

// bytes returns a string, which is valid until the next event.
func (c *cursor) bytes() (text []byte) {
	if c.takes(jx.String) {
		text, c.err = c.d.StrBytes()
	}
	return text
}

func (c *cursor) text() string { return string(c.bytes()) }

// raw returns an object as it is written.
func (c *cursor) raw() (object []byte) {
	if c.takes(jx.Object) {
		object, c.err = c.d.Raw()
	}
	return object
}

// int also takes digits in a string, as which Spark writes SQL's metrics.
func (c *cursor) int() int64 {
	digits := c.bytes()
	if c.unread && c.takes(jx.Number) {
		digits, c.err = c.d.Raw()
	}
	if len(digits) == 0 {
		return 0
	}
	n, err := strconv.ParseInt(string(bytes.TrimSpace(digits)), 10, 64)
	if err != nil {
		return 0
	}
	return n
}

func (c *cursor) millis() time.Duration { return time.Duration(c.int()) * time.Millisecond }

// intAt and textAt return one field of an object.
func (c *cursor) intAt(name string) (n int64) {
	for key := range c.fields {
		if string(key) == name {
			n = c.int()
		}
	}
	return n
}

func (c *cursor) textAt(name string) (text string) {
	for key := range c.fields {
		if string(key) == name {
			text = c.text()
		}
	}
	return text
}
