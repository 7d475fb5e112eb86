package auto_test

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/slipway/slipway/catalog"
	"github.com/slipway/slipway/catalog/auto"
	"github.com/slipway/slipway/catalog/iceberg"
	"github.com/slipway/slipway/internal/rig/hivetest"
	"github.com/slipway/slipway/internal/rig/relay"
	"github.com/slipway/slipway/internal/rig/sparktest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A lake is the tables of testdata/tables.py, and the settings that wrote them.
type lake struct {
	dir  string
	conf map[string]string
	want map[string]facts
}

type facts struct {
	catalog.Health
	IDs []int64
}

func newLake(t *testing.T) lake {
	t.Helper()
	spark := sparktest.Need(t)
	l := lake{dir: t.TempDir()}
	l.conf = map[string]string{
		"spark.master": "local[1]", "spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "1",
		"spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",

		"spark.sql.catalog.folder":           "org.apache.iceberg.spark.SparkCatalog",
		"spark.sql.catalog.folder.type":      "hadoop",
		"spark.sql.catalog.folder.warehouse": "file:" + l.dir + "/ware house",

		"spark.sql.catalog.metastore":                   "org.apache.iceberg.spark.SparkCatalog",
		"spark.sql.catalog.metastore.uri":               hivetest.New(t, spark).URI(),
		"spark.sql.catalog.metastore.warehouse":         l.dir + "/managed",
		"spark.hadoop.iceberg.engine.hive.lock-enabled": "false",
	}
	args := []string{"--jars", spark.IcebergJar}
	for key, value := range l.conf {
		args = append(args, "--conf", key+"="+value)
	}
	script, err := filepath.Abs("testdata/tables.py")
	must(t, err)
	_, err = spark.Submit(t.Context(), l.dir, append(args, script)...)
	must(t, err)
	expected, err := os.ReadFile(filepath.Join(l.dir, "expected.json"))
	must(t, err)
	must(t, json.Unmarshal(expected, &l.want))
	return l
}

func (l lake) load(ctx context.Context, table string) (catalog.Table, error) {
	spec, name, err := auto.Locate(l.conf, table)
	if err != nil {
		return nil, err
	}
	c, err := auto.New(spec, auto.Config{})
	if err != nil {
		return nil, err
	}
	defer c.Close()
	return c.Load(ctx, name)
}

func (l lake) withMetastores(addrs ...string) lake {
	l.conf = maps.Clone(l.conf)
	l.conf["spark.sql.catalog.metastore.uri"] = "thrift://" + strings.Join(addrs, ",thrift://")
	return l
}

func read(ctx context.Context, table catalog.Table) (f facts, err error) {
	if f.Health, err = table.Health(ctx); err != nil {
		return f, err
	}
	schema, err := table.(*iceberg.Table).Schema()
	if err != nil {
		return f, err
	}
	for record, err := range table.(*iceberg.Table).Scan(ctx) {
		if err != nil {
			return f, err
		}
		if int(record.NumCols()) != schema.NumFields() {
			return f, errors.New("a record batch differs from the schema")
		}
		f.IDs = append(f.IDs, record.Column(0).(*array.Int64).Int64Values()...)
	}
	slices.Sort(f.IDs)
	return f, nil
}

// The cases share one run of Spark.
func TestTablesThatSparkWrote(t *testing.T) {
	l, ctx := newLake(t), t.Context()
	changedDir := l.dir + "/ware house/db/changed"

	for name, want := range l.want {
		t.Run(name, func(t *testing.T) {
			table, err := l.load(ctx, name)
			must(t, err)
			got, err := read(ctx, table)
			must(t, err)
			want.Format, want.Location = catalog.Iceberg, got.Location
			if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("(-Spark +Slipway):\n%s", diff)
			}
		})
	}
	if got := l.want["folder.db.changed"]; len(l.want) != 4 || got.DeleteFiles == 0 || len(got.IDs) != 92 {
		t.Errorf("Spark wrote %d tables, and not the deletes that this test is for: %+v", len(l.want), got)
	}

	t.Run("by path", func(t *testing.T) {
		table, err := auto.LoadPath(ctx, changedDir+"/")
		must(t, err)
		if got, want := table.Info().Snapshot, l.want["folder.db.changed"].Snapshot; got != want {
			t.Errorf("snapshot %s, want %s", got, want)
		}
		managed, err := l.load(ctx, "metastore.db.events")
		must(t, err)
		if _, err := auto.LoadPath(ctx, managed.Info().Location); err == nil || !strings.Contains(err.Error(), "belongs to a catalog") {
			t.Errorf("a metastore's table by path: %v", err)
		}
	})

	t.Run("missing", func(t *testing.T) {
		for _, name := range []string{"folder.db.absent", "folder.absent.t", "metastore.db.absent", "metastore.absent.t"} {
			if _, err := l.load(ctx, name); !errors.Is(err, catalog.ErrNotFound) {
				t.Errorf("%s: %v", name, err)
			}
		}
	})

	t.Run("dead metastores", func(t *testing.T) {
		live := strings.TrimPrefix(l.conf["spark.sql.catalog.metastore.uri"], "thrift://")
		_, err := l.withMetastores(relay.Refusing(t), relay.Silent(t), live).load(ctx, "metastore.db.events")
		must(t, err)
		short, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
		defer cancel()
		if _, err = l.withMetastores(relay.Silent(t)).load(short, "metastore.db.events"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("with only a silent one: %v", err)
		}
	})

	t.Run("cancelled", func(t *testing.T) {
		table, err := l.load(ctx, "folder.db.changed")
		must(t, err)
		cancelled, cancel := context.WithCancel(ctx)
		var last error
		for _, last = range table.(*iceberg.Table).Scan(cancelled) {
			cancel()
		}
		cancel()
		_, errHealth := table.Health(cancelled)
		_, errLoad := l.load(cancelled, "folder.db.changed")
		for _, err := range []error{last, errHealth, errLoad} {
			if !errors.Is(err, context.Canceled) {
				t.Errorf("error %v, want the context's", err)
			}
		}
	})

	t.Run("truncated manifest", func(t *testing.T) {
		manifests, _ := filepath.Glob(l.dir + "/ware house/db/old/metadata/*-m0.avro")
		whole, err := os.ReadFile(manifests[0])
		must(t, err)
		table, err := l.load(ctx, "folder.db.old")
		must(t, err)
		header := strings.Index(string(whole), string(whole[len(whole)-16:])) + 16 // it ends with the sync marker
		for _, size := range []int{0, header / 2, header, len(whole) - 20} {
			must(t, os.WriteFile(manifests[0], whole[:size], 0o600))
			if h, err := table.Health(ctx); err == nil || !strings.Contains(err.Error(), filepath.Base(manifests[0])) {
				t.Errorf("cut at %d of %d bytes: %+v, %v", size, len(whole), h, err)
			}
			var last error
			for _, last = range table.(*iceberg.Table).Scan(ctx) {
				continue
			}
			if last == nil {
				t.Errorf("cut at %d of %d bytes: the scan ends without an error", size, len(whole))
			}
		}
	})
}
