package laketest

// A Table is what its engine says of a table's current state.
type Table struct {
	Name string

	// Location is the table's root, spelled as the engine spells it, so it may
	// start with "file:". Dir is the same folder as a local path.
	Location string
	Dir      string

	// Snapshot is Iceberg's snapshot id, Delta's version, or Hudi's latest
	// completed write by request time. It is empty if there is none.
	Snapshot string

	// Snapshots counts Iceberg's snapshots, the versions in Delta's history, or
	// the completed writes in Hudi's active timeline.
	Snapshots int

	Columns         []string // top-level, without Hudi's meta fields
	PartitionFields []string // of the current spec, without void fields
	Files           []File   // the live ones, by path

	// For Iceberg only.
	Manifests    int
	MetadataFile string
	IDs          []int64 // the column id of the live rows, sorted
}

// A File is one live file, or one deletion vector within a file.
type File struct {
	// Path is spelled as the engine spells it. A Delta deletion vector has the
	// path of its data file.
	Path string

	Kind    string // data, position-deletes, equality-deletes, deletion-vector or log
	Format  string // parquet, orc, avro or puffin; empty for a Delta vector or a Hudi log
	Bytes   int64  // for a deletion vector, the size of its content
	Records int64  // before any deletes; -1 if the engine does not know

	// Partition is Iceberg's path for humans, or Hudi's partition path.
	Partition string

	// Values maps Delta's logical column names, or the names of an Iceberg
	// spec's fields, to their values as text. Nil is null.
	Values map[string]*string

	// Spec is Iceberg's spec id. Nulls says which of that spec's fields are null,
	// in order, since Partition shows null and "null" alike.
	Spec  int
	Nulls []bool

	// Pending is set if a Hudi plan for clustering or compaction holds the
	// file's group.
	Pending bool
}
