package laketest

import (
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/rig/sparktest"
	"github.com/slipway/slipway/internal/rig/tools"
)

// Register creates the database db in a running metastore, with the tables
// iceberg, delta and hudi, and returns their facts by those names. On Spark 4.1
// it creates only the first of them. It also creates the Parquet table plain and
// the views plain_view and iceberg_view, which have no facts.
//
// Each call runs Spark. The files belong to the test, and go when it ends.
func Register(tb testing.TB, metastoreURI string) map[string]Table {
	tb.Helper()
	spark := sparktest.Need(tb)
	jars, args := []string{spark.IcebergJar}, []string{metastoreURI, "iceberg"}
	if onSpark35() {
		jars = slices.Concat(jars, Jars(tb, tools.Delta), Jars(tb, tools.Hudi))
		args = append(args, "delta", "hudi")
	}
	dir := tb.TempDir()
	job{spark, jars, []string{"metastore_tables.py", "iceberg_oracle.py", "delta_oracle.py", "hudi_oracle.py"}}.run(tb, dir, args...)
	return readFacts(tb, dir)
}
