// Package icetest writes the metadata of Iceberg tables of any size, with
// iceberg-go's writers. Only those of WriteEvents have data files.
package icetest

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"

	"github.com/apache/iceberg-go"
)

// A Table is a format version 2 table in the layout of a Hadoop catalog. Its columns
// are longs with full statistics, and the first is its partition.
type Table struct {
	Dir string

	// Files, Bytes, Records and Snapshot describe it after the last commit.
	Files, Bytes, Records int64
	Snapshot              string
	MetadataFile          string

	location   string
	partitions int
	schema     *iceberg.Schema
	spec       iceberg.PartitionSpec
	random     *rand.Rand
	manifests  []iceberg.ManifestFile
	snapshots  []map[string]any
}

// New returns an empty table. It is written to dir, and says that it is at location.
func New(dir, location string, columns, partitions int) *Table {
	fields := make([]iceberg.NestedField, columns)
	for i := range fields {
		fields[i] = iceberg.NestedField{ID: i + 1, Name: fmt.Sprint("c", i), Type: iceberg.PrimitiveTypes.Int64}
	}
	return &Table{
		Dir: dir, location: location, partitions: partitions, schema: iceberg.NewSchema(0, fields...),
		spec:   iceberg.NewPartitionSpec(iceberg.PartitionField{SourceIDs: []int{1}, FieldID: 1000, Name: "c0", Transform: iceberg.IdentityTransform{}}),
		random: rand.New(rand.NewPCG(1, 2)),
	}
}

// Append commits a manifest of so many files, spread over all partitions. With
// copies, the commit holds that manifest under so many more names, which is a quick
// way to a huge table.
func (t *Table) Append(files, copies int) error {
	id, before := int64(len(t.snapshots)+1), *t
	entries := make([]iceberg.ManifestEntry, files)
	for i := range entries {
		file, err := t.dataFile(i, int64(1+copies))
		if err != nil {
			return err
		}
		entries[i] = iceberg.NewManifestEntry(iceberg.EntryStatusADDED, &id, &id, &id, file)
	}
	var content bytes.Buffer
	written, err := iceberg.WriteManifest("", &content, 2, t.spec, t.schema, id, entries)
	for i := 0; i <= copies && err == nil; i++ {
		var path string
		path, err = t.write(fmt.Sprintf("%016x-m%d.avro", t.random.Uint64(), i), content.Bytes())
		t.manifests = append(t.manifests, iceberg.NewManifestFile(2, path, written.Length(), 0, id).SequenceNum(id, id).
			AddedFiles(written.AddedDataFiles()).AddedRows(written.AddedRows()).Partitions(written.Partitions()).Build())
	}
	if err != nil {
		return err
	}
	return t.commit(id, &before)
}

func (t *Table) dataFile(i int, times int64) (iceberg.DataFile, error) {
	partition, records, size := int64(i%t.partitions), 1+t.random.Int64N(100_000), 1+t.random.Int64N(8<<20)
	t.Files, t.Bytes, t.Records = t.Files+times, t.Bytes+times*size, t.Records+times*records
	path := fmt.Sprintf("%s/data/c0=%d/%05d-%016x%016x.parquet", t.location, partition, i, t.random.Uint64(), t.random.Uint64())
	file, err := iceberg.NewDataFileBuilder(t.spec, iceberg.EntryContentData, path, iceberg.ParquetFile, map[int]any{1000: partition}, nil, nil, records, size)
	if err != nil {
		return nil, err
	}
	sizes, values, nulls := map[int]int64{}, map[int]int64{}, map[int]int64{}
	lower, upper := map[int][]byte{}, map[int][]byte{}
	for id := 1; id <= t.schema.NumFields(); id++ {
		sizes[id], values[id], nulls[id] = t.random.Int64N(size), records, t.random.Int64N(records)
		low := t.random.Uint64N(1 << 40)
		lower[id], upper[id] = binary.LittleEndian.AppendUint64(nil, low), binary.LittleEndian.AppendUint64(nil, low+t.random.Uint64N(1<<40))
	}
	return file.ColumnSizes(sizes).ValueCounts(values).NullValueCounts(nulls).LowerBoundValues(lower).UpperBoundValues(upper).Build(), nil
}

func (t *Table) commit(id int64, before *Table) error {
	var list bytes.Buffer
	if err := iceberg.WriteManifestList(2, &list, id, nil, &id, 0, t.manifests); err != nil {
		return err
	}
	path, err := t.write(fmt.Sprintf("snap-%d-%016x.avro", id, t.random.Uint64()), list.Bytes())
	if err != nil {
		return err
	}
	summary := map[string]string{"operation": "append"}
	for key, n := range map[string]int64{
		"added-data-files": t.Files - before.Files, "added-records": t.Records - before.Records, "added-files-size": t.Bytes - before.Bytes,
		"total-data-files": t.Files, "total-records": t.Records, "total-files-size": t.Bytes,
		"total-delete-files": 0, "total-position-deletes": 0, "total-equality-deletes": 0,
	} {
		summary[key] = strconv.FormatInt(n, 10)
	}
	now := 1_700_000_000_000 + id
	snapshot := map[string]any{"snapshot-id": id, "sequence-number": id, "timestamp-ms": now, "manifest-list": path, "summary": summary, "schema-id": 0}
	if id > 1 {
		snapshot["parent-snapshot-id"] = id - 1
	}
	t.snapshots, t.Snapshot = append(t.snapshots, snapshot), strconv.FormatInt(id, 10)

	metadata, err := json.Marshal(map[string]any{
		"format-version": 2, "table-uuid": "9c12d441-03fe-4693-9a96-a0705ddf69c1", "location": t.location,
		"last-sequence-number": id, "last-updated-ms": now, "last-column-id": t.schema.NumFields(),
		"current-schema-id": 0, "schemas": []any{t.schema},
		"default-spec-id": 0, "partition-specs": []any{t.spec}, "last-partition-id": 1000,
		"default-sort-order-id": 0, "sort-orders": []any{map[string]any{"order-id": 0, "fields": []any{}}},
		"current-snapshot-id": id, "snapshots": t.snapshots, "refs": map[string]any{"main": map[string]any{"snapshot-id": id, "type": "branch"}},
	})
	if err == nil {
		t.MetadataFile, err = t.write(fmt.Sprintf("v%d.metadata.json", id), metadata)
	}
	if err == nil { // as a Hadoop catalog does
		_, err = t.write("version-hint.text", fmt.Append(nil, id))
	}
	return err
}

// write returns the file's location.
func (t *Table) write(name string, content []byte) (string, error) {
	if err := os.MkdirAll(filepath.Join(t.Dir, "metadata"), 0o755); err != nil {
		return "", err
	}
	return t.location + "/metadata/" + name, os.WriteFile(filepath.Join(t.Dir, "metadata", name), content, 0o644)
}
