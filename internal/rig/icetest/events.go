package icetest

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/iceberg-go"
	iceio "github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"
)

// WriteEvents writes db.events into the warehouse of a Hadoop catalog, with data files. Each
// commit adds 50 rows to each partition of shop, with a customer and an amount below 10,000.
// With no shops, the table has no partitions, and each commit one file.
//
// Then each of the deleted customers gets a commit of equality deletes, which Spark cannot write.
func WriteEvents(tb testing.TB, warehouse string, commits, shops int, deleted ...int64) {
	tb.Helper()
	check := func(err error) {
		if err != nil {
			tb.Fatal(err)
		}
	}
	var fields []iceberg.NestedField
	for i, name := range []string{"shop", "customer", "amount"} {
		fields = append(fields, iceberg.NestedField{ID: i + 1, Name: name, Type: iceberg.PrimitiveTypes.Int64})
	}
	spec := iceberg.NewPartitionSpec(iceberg.PartitionField{SourceIDs: []int{1}, FieldID: 1000, Name: "shop", Transform: iceberg.IdentityTransform{}})
	if shops == 0 {
		spec, shops = *iceberg.UnpartitionedSpec, 1
	}
	lake := &folder{dir: filepath.Join(warehouse, "db", "events")}
	var err error
	lake.metadata, err = table.NewMetadata(iceberg.NewSchema(0, fields...), &spec, table.UnsortedSortOrder, lake.dir, nil)
	check(err)
	events, _ := lake.LoadTable(tb.Context(), []string{"db", "events"})
	schema, err := table.SchemaToArrowSchema(events.Schema(), nil, false, false)
	check(err)

	random, rows := rand.New(rand.NewPCG(1, 2)), array.NewRecordBuilder(memory.DefaultAllocator, schema)
	for range commits {
		for i := range 50 * shops {
			for column, value := range []int64{int64(i % shops), random.Int64N(10_000), random.Int64N(10_000)} {
				rows.Field(column).(*array.Int64Builder).Append(value)
			}
		}
		batches, err := array.NewRecordReader(schema, []arrow.RecordBatch{rows.NewRecordBatch()})
		check(err)
		events, err = events.Append(tb.Context(), batches, nil)
		check(err)
	}
	for _, customer := range deleted {
		for shop := range int64(shops) {
			for column, value := range []int64{shop, customer, 0} {
				rows.Field(column).(*array.Int64Builder).Append(value)
			}
		}
		batch, change := rows.NewRecordBatch(), events.NewTransaction()
		check(change.CommitEqualityDeletes(tb.Context(), []int{1, 2}, func(yield func(arrow.RecordBatch, error) bool) { yield(batch, nil) }, nil))
		events, err = change.Commit(tb.Context())
		check(err)
	}
}

// A folder is the catalog of one table with one writer. iceberg-go's own would bring the cloud SDKs into go.mod.
type folder struct {
	dir      string
	metadata table.Metadata
	version  int
}

func (f *folder) file() string {
	return filepath.Join(f.dir, "metadata", fmt.Sprintf("v%d.metadata.json", f.version))
}

func (f *folder) LoadTable(_ context.Context, name table.Identifier) (*table.Table, error) {
	return table.New(name, f.metadata, f.file(), iceio.LoadFSFunc(nil, f.dir), f), nil
}

func (f *folder) CommitTable(_ context.Context, _ table.Identifier, _ []table.Requirement, updates []table.Update) (_ table.Metadata, _ string, err error) {
	if f.metadata, err = table.UpdateTableMetadata(f.metadata, updates, ""); err != nil {
		return nil, "", err
	}
	f.version++
	text, err := json.Marshal(f.metadata)
	if err == nil {
		err = os.WriteFile(f.file(), text, 0o644)
	}
	return f.metadata, f.file(), err
}
