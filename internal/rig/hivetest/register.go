package hivetest

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/beltran/gohive/hive_metastore"
)

// A Table is what the metastore says about an external table.
type Table struct {
	Location, InputFormat       string
	Parameters, SerdeParameters map[string]string
}

// Register creates an external table, and its database if that is new. The
// table gains the parameters EXTERNAL and transient_lastDdlTime. As in
// production, the server spells the location Hadoop's way (file:/a for
// file:///a/) and makes a folder there. It has no client for S3.
func (m *Metastore) Register(tb testing.TB, database, table string, def Table) {
	tb.Helper()
	if m.Principal != "" {
		tb.Fatal("Register cannot log in: start without a KDC, Register, and Restart with one")
	}
	cfg := &thrift.TConfiguration{SocketTimeout: time.Minute}
	transport := thrift.NewTBufferedTransport(thrift.NewTSocketConf(m.Addr, cfg), 4096)
	if err := transport.Open(); err != nil {
		tb.Fatal(err)
	}
	defer transport.Close()
	client := hive_metastore.NewThriftHiveMetastoreClientFactory(transport, thrift.NewTBinaryProtocolFactoryConf(cfg))
	if err := m.register(tb.Context(), client, database, table, def); err != nil {
		tb.Fatalf("register %s.%s: %v\n%s", database, table, err, m.process.Output())
	}
}

func (m *Metastore) register(ctx context.Context, client *hive_metastore.ThriftHiveMetastoreClient, database, name string, def Table) error {
	// The stubs cannot leave a location out, and the server refuses an empty one.
	home := filepath.Join(m.dir, "external", database)
	err := client.CreateDatabase(ctx, &hive_metastore.Database{Name: database, LocationUri: home})
	if _, exists := errors.AsType[*hive_metastore.AlreadyExistsException](err); err != nil && !exists {
		return err
	}
	table := hive_metastore.NewTable()
	table.DbName, table.TableName, table.TableType = database, name, "EXTERNAL_TABLE"
	table.Parameters = map[string]string{"EXTERNAL": "TRUE"}
	maps.Copy(table.Parameters, def.Parameters)
	table.Sd = &hive_metastore.StorageDescriptor{
		// Spark's placeholder, for a table whose schema lies elsewhere.
		Cols:        []*hive_metastore.FieldSchema{{Name: "col", Type: "array<string>"}},
		Location:    cmp.Or(def.Location, filepath.Join(home, name)),
		InputFormat: def.InputFormat,
		SerdeInfo:   &hive_metastore.SerDeInfo{Parameters: def.SerdeParameters},
	}
	return client.CreateTable(ctx, table)
}
