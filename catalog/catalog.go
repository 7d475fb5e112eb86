package catalog

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// ErrNotFound says that there is no such table.
var ErrNotFound = errors.New("table not found")

// A Catalog finds tables by name. It is safe for concurrent use.
type Catalog interface {
	// Load returns a table at its current snapshot, or [ErrNotFound].
	Load(ctx context.Context, name Name) (Table, error)

	// Close releases the catalog's connections. Tables stay readable.
	Close() error
}

// A Table is one snapshot of a table. Later commits do not change it: load the
// table again to see them. It is safe for concurrent use.
type Table interface {
	Info() Info

	// Health reads the snapshot's metadata, and none of its data.
	Health(ctx context.Context) (Health, error)
}

// A Format is a table format.
type Format string

// Iceberg is Apache Iceberg.
const Iceberg Format = "iceberg"

// Info says which snapshot of which table something describes.
type Info struct {
	Format   Format `json:"format"`
	Location string `json:"location"`

	// Snapshot is the format's own id for it, or empty before the first commit.
	Snapshot string `json:"snapshot"`
}

// A Name is a table's namespace, of any depth, and then its own name.
type Name []string

// ParseName reads a name as Spark SQL writes it: parts are joined by dots, and
// one that holds a dot goes in backticks.
func ParseName(text string) (Name, error) {
	name := Name{""}
	quoted := false
	for i := 0; i < len(text); i++ {
		last := len(name) - 1
		switch c := text[i]; {
		case quoted && strings.HasPrefix(text[i:], "``"):
			name[last] += "`"
			i++
		case c == '`':
			quoted = !quoted
		case c == '.' && !quoted:
			name = append(name, "")
		default:
			name[last] += text[i : i+1]
		}
		if i > maxName {
			return nil, fmt.Errorf("catalog: a table name is longer than %d bytes", maxName)
		}
	}
	for _, part := range name {
		if part == "" || quoted {
			return nil, fmt.Errorf("catalog: %q is not a table name such as db.events", text)
		}
	}
	return name, nil
}

const maxName = 4096

// String is the reverse of [ParseName].
func (n Name) String() string {
	parts := make([]string, len(n))
	for i, part := range n {
		if parts[i] = part; strings.ContainsAny(part, ".`") {
			parts[i] = "`" + strings.ReplaceAll(part, "`", "``") + "`"
		}
	}
	return strings.Join(parts, ".")
}
