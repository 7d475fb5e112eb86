package catalog

// SmallFile is the size, in bytes, below which a data file counts as small.
const SmallFile = 100 << 20

// Health is the shape of one snapshot's files.
type Health struct {
	Info
	Totals

	// Partitions is the number of partitions that have live data files. A table
	// that is not partitioned has one.
	Partitions int `json:"partitions"`
}

// Totals sum up live files.
type Totals struct {
	// Files, Bytes and Records count data files, without delete files.
	Files int64 `json:"files"`
	Bytes int64 `json:"bytes"`

	// Records includes the rows that delete files hide.
	Records int64 `json:"records"`

	// SmallFiles are the data files under [SmallFile].
	SmallFiles int64 `json:"small_files"`

	DeleteFiles int64 `json:"delete_files"`
}

// AddFile counts a data file.
func (t *Totals) AddFile(bytes, records int64) {
	t.Files++
	t.Bytes += bytes
	t.Records += records
	if bytes < SmallFile {
		t.SmallFiles++
	}
}

// Add counts other's files too.
func (t *Totals) Add(other Totals) {
	t.Files += other.Files
	t.Bytes += other.Bytes
	t.Records += other.Records
	t.SmallFiles += other.SmallFiles
	t.DeleteFiles += other.DeleteFiles
}
