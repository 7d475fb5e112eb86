package tally

import (
	"encoding/binary"

	"github.com/slipway/slipway/catalog"
)

// A Key is a partition's values in one string. Readers build it for each file in
// a buffer that they reuse, which is cheaper than a slice of values.
type Key []byte

// Null appends a null.
func (k Key) Null() Key { return append(k, 0) }

// Text appends a value.
func (k Key) Text(text string) Key {
	return append(binary.AppendUvarint(k, uint64(len(text))+1), text...)
}

// Values returns the key's values, without the names of their fields.
func (k Key) Values() []catalog.Value {
	var values []catalog.Value
	for len(k) > 0 {
		size, n := binary.Uvarint(k)
		k = k[n:]
		if size == 0 {
			values = append(values, catalog.Value{Null: true})
			continue
		}
		values, k = append(values, catalog.Value{Text: string(k[:size-1])}), k[size-1:]
	}
	return values
}

// Partitions holds totals by [Key].
type Partitions map[string]*catalog.Totals

// Add counts files in a partition.
func (p Partitions) Add(key Key, f Files) {
	t := p[string(key)]
	if t == nil {
		t = new(catalog.Totals)
		p[string(key)] = t
	}
	Add(t, f)
}

// Take moves other's totals into p.
func (p Partitions) Take(other Partitions) {
	for key, totals := range other {
		if t := p[key]; t != nil {
			Merge(t, totals)
		} else {
			p[key] = totals
		}
	}
	clear(other)
}
