package auto_test

import (
	"errors"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/slipway/slipway/catalog"
	"github.com/slipway/slipway/catalog/auto"
)

func ExampleLocate() {
	spec, name, err := auto.Locate(map[string]string{
		"spark.sql.catalog.lake":           "org.apache.iceberg.spark.SparkCatalog",
		"spark.hadoop.hive.metastore.uris": "thrift://a:9083, thrift://b:9083",
	}, "lake.sales.orders")
	if err != nil {
		log.Fatal(err)
	}
	// auto.New(spec, auto.Config{}) gives the catalog that loads name.
	fmt.Println(spec.Name, spec.Type, spec.URIs, name)
	// Output: lake hive [thrift://a:9083 thrift://b:9083] sales.orders
}

func TestLocateFollowsSparksNaming(t *testing.T) {
	conf := map[string]string{
		"spark.sql.catalog.spark_catalog":          "org.apache.iceberg.spark.SparkSessionCatalog",
		"spark.sql.catalog.lake":                   "org.apache.iceberg.spark.SparkCatalog",
		"spark.sql.catalog.lake.catalog-impl":      "org.apache.iceberg.hadoop.HadoopCatalog",
		"spark.sql.catalog.lake.default-namespace": "a.b",
		"spark.sql.catalog.ch":                     "com.clickhouse.spark.ClickHouseCatalog",
	}
	for table, want := range map[string]string{
		"t":            "spark_catalog hive default.t",
		"db.t":         "spark_catalog hive db.t",
		"lake.t":       "lake hadoop a.b.t",
		"lake.`x.y`.t": "lake hadoop `x.y`.t",
		"ch.db.t":      "none of the job's Iceberg catalogs",
		"db..t":        "not a table name",
	} {
		spec, name, err := auto.Locate(conf, table)
		if got := fmt.Sprintln(spec.Name, spec.Type, name, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", table, got, want)
		}
	}
}

func TestWhatCannotBeReadIsRefusedAtOnce(t *testing.T) {
	for _, spec := range []auto.Spec{{Type: "nessie"}, {Type: "hadoop", Warehouse: "gs://bucket/w"}} {
		if _, err := auto.New(spec, auto.Config{}); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%+v: %v", spec, err)
		}
	}
}

func TestNameStaysInsideTheWarehouse(t *testing.T) {
	c, err := auto.New(auto.Spec{Type: "hadoop", Warehouse: "w"}, auto.Config{Dir: t.TempDir()})
	must(t, err)
	if _, err := c.Load(t.Context(), catalog.Name{"..", "t"}); err == nil || errors.Is(err, catalog.ErrNotFound) {
		t.Errorf("error %v, want a refusal", err)
	}
}
