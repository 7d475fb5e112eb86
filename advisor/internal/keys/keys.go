// Package keys knows the keys of Spark, Delta, Iceberg, Hudi and ClickHouse's JDBC
// driver. Its table is generated from their jars by `make keys`.
package keys

import (
	_ "embed" // for the table
	"strings"
	"sync"
)

// A Family is a space of keys. Delta's, and Iceberg's for a session, are among Spark's.
type Family string

// The families.
const (
	Spark        Family = "spark"
	JDBC         Family = "jdbc"    // Spark's own options, in lower case
	Iceberg      Family = "iceberg" // a catalog's properties
	Hudi         Family = "hudi"
	ClickHouseV1 Family = "clickhouse-v1"
	ClickHouseV2 Family = "clickhouse-v2"
)

// A Key is what is known of one. Any field but Name may be empty.
type Key struct {
	Name string

	// Type is bool, int, float, bytes, time, enum:A,B or removed.
	Type string

	Since, Default          string
	Deprecated, Replacement string

	// First and Last are the oldest and the newest that have it, of the releases that were read.
	First, Last string
}

type family struct {
	keys     map[string]Key
	names    []string       // sorted
	below    map[string]int // how many keys each namespace has, by its name with a dot
	prefixes []string       // that upstream appends names of any kind to
}

//go:embed keys.tsv
var table string

var families = sync.OnceValue(func() map[Family]*family {
	all := map[Family]*family{}
	for line := range strings.Lines(table) {
		var cells [9]string
		copy(cells[:], strings.Split(strings.ReplaceAll(strings.TrimRight(line, "\r\n")+"\t", "\t-\t", "\t\t"), "\t"))
		f := all[Family(cells[0])]
		if f == nil {
			f = &family{keys: map[string]Key{}, below: map[string]int{}}
			all[Family(cells[0])] = f
		}
		name := cells[1]
		if strings.HasSuffix(name, ".") {
			f.prefixes = append(f.prefixes, name)
			continue
		}
		f.keys[name], f.names = Key{name, cells[2], cells[3], strings.TrimSuffix(cells[4], "-"), cells[5], cells[6], cells[7], cells[8]}, append(f.names, name)
		for i := range name {
			if name[i] == '.' {
				f.below[name[:i+1]]++
			}
		}
	}
	return all
})

// Lookup returns a key.
func (f Family) Lookup(name string) (Key, bool) {
	key, ok := families()[f].keys[name]
	return key, ok
}

// Has reports whether there is such a key.
func (f Family) Has(name string) bool {
	_, ok := f.Lookup(name)
	return ok
}

// Below returns how many keys begin with a namespace, such as "spark.sql.".
func (f Family) Below(namespace string) int { return families()[f].below[namespace] }

// Open reports whether a name is below a prefix that upstream puts before names of the
// user's choice. One with many keys of its own is only a way to spell those.
func (f Family) Open(name string) bool {
	for _, prefix := range families()[f].prefixes {
		if strings.HasPrefix(name, prefix) && f.Below(prefix) < 3 {
			return true
		}
	}
	return false
}
