package catalog

import (
	"context"
	"errors"

	"github.com/slipway/slipway/internal/failover"
)

// The causes that callers tell apart with [errors.Is]. There are two more from
// the standard library: [errors.ErrUnsupported] for a format or a feature that
// cannot be read, and [io/fs.ErrPermission] for a refused credential.
var (
	// ErrNotFound says that there is no such table. A table that has lost one of
	// its files gives [io/fs.ErrNotExist] instead.
	ErrNotFound = errors.New("table not found")

	// ErrUnavailable says that a server is down, silent or overloaded. It is the
	// only error that is worth a retry.
	ErrUnavailable = failover.ErrUnavailable

	// ErrCorrupt says that a metadata file is truncated, garbled, or at odds with
	// another. The error names the file.
	ErrCorrupt = errors.New("corrupt metadata")

	// ErrClosed is returned by a [Cache] that has been closed.
	ErrClosed = errors.New("catalog: the cache is closed")
)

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

	// Footprint estimates the bytes of memory that the Table keeps alive, for a
	// [Cache] to count.
	Footprint() int64
}

// A Format is a table format.
type Format string

// The table formats.
const (
	Iceberg Format = "iceberg"
	Hudi    Format = "hudi"
	Delta   Format = "delta"
)

// Info is what is known of a table once it has loaded.
type Info struct {
	Format Format `json:"format"`

	// Version is Iceberg's format version, Hudi's table version, or Delta's
	// reader version.
	Version int `json:"version"`

	Location string `json:"location"`

	// Snapshot is Iceberg's snapshot id, Hudi's instant or Delta's version. It is
	// empty before the first commit.
	Snapshot string `json:"snapshot"`

	// Columns counts the schema's top-level columns, without Hudi's own.
	Columns int `json:"columns"`

	// PartitionFields counts the fields by which new data is partitioned.
	PartitionFields int `json:"partition_fields"`

	// Snapshots counts those in Iceberg's metadata, the completed writes in
	// Hudi's active timeline, or the commits in Delta's log.
	Snapshots int `json:"snapshots"`

	// TargetFileSize is the bytes that the table's own properties ask of a compacted file, or 0.
	TargetFileSize int64 `json:"target_file_size,omitzero"`
}
