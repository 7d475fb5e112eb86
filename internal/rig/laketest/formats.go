package laketest

import (
	"testing"

	"github.com/slipway/slipway/internal/rig/sparktest"
)

// Iceberg returns, by name, the tables of a Hadoop catalog. They are in the
// namespace db, so the warehouse is two folders above each.
func Iceberg(tb testing.TB) map[string]Table {
	tb.Helper()
	spark := sparktest.Need(tb)
	return job{spark, []string{spark.IcebergJar}, []string{"iceberg_tables.py", "iceberg_oracle.py"}}.cached(tb)
}
