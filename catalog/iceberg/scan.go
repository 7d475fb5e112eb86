package iceberg

import (
	"context"
	"fmt"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/iceberg-go/table"
)

// Schema returns the schema of the record batches that [Table.Scan] yields.
func (t *Table) Schema() (*arrow.Schema, error) {
	schema, err := table.SchemaToArrowSchema(t.table.Schema(), nil, false, false)
	if err != nil {
		return nil, fmt.Errorf("iceberg: schema of %s: %w", t.table.Location(), err)
	}
	return schema, nil
}

// Scan yields the snapshot's rows, without those that were deleted. It reads
// Parquet files only. An error ends the sequence.
//
// Each record batch is released when the next is asked for: retain it to keep it.
func (t *Table) Scan(ctx context.Context) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		if err := t.scan(ctx, yield); err != nil {
			yield(nil, fmt.Errorf("iceberg: scan %s: %w", t.table.Location(), err))
		}
	}
}

func (t *Table) scan(ctx context.Context, yield func(arrow.RecordBatch, error) bool) error {
	// iceberg-go would scan what is left of a truncated manifest.
	if _, err := t.Health(ctx); err != nil {
		return err
	}
	scan := t.table.Scan()
	defer scan.Close()
	_, records, err := scan.ToArrowRecords(ctx)
	if err != nil {
		return err
	}
	for record, err := range records {
		if err != nil {
			return err
		}
		more := yield(record, nil)
		record.Release()
		if !more {
			return nil
		}
	}
	return ctx.Err() // a scan that was cut short must not pass for a whole one
}
