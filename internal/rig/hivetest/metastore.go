// Package hivetest runs a real Hive Metastore, from the jars that Spark ships.
//
// This version cannot choose its address, so unlike the rig's other servers it
// listens on all interfaces while a test runs.
package hivetest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/slipway/slipway/internal/rig/proc"
	"github.com/slipway/slipway/internal/rig/sparktest"
)

const site = `<configuration>
<property><name>javax.jdo.option.ConnectionURL</name><value>jdbc:derby:memory:metastore;create=true</value></property>
<property><name>datanucleus.schema.autoCreateAll</name><value>true</value></property>
<property><name>datanucleus.connectionPoolingType</name><value>None</value></property>
<property><name>hive.metastore.schema.verification</name><value>false</value></property>
<property><name>hive.metastore.warehouse.dir</name><value>${user.dir}/warehouse</value></property>
</configuration>`

// Without a configuration of its own, Hive's logging needs a jar that Spark lacks.
const logging = `rootLogger.level = warn
rootLogger.appenderRef.console.ref = console
appender.console.type = Console
appender.console.name = console`

// A Metastore is a running server.
type Metastore struct {
	Addr string // host:port
}

// New starts a metastore that stops with the test. It has no lock tables, so an
// Iceberg writer must set iceberg.engine.hive.lock-enabled=false.
func New(tb testing.TB, spark sparktest.Spark) *Metastore {
	tb.Helper()
	dir := tb.TempDir()
	for name, content := range map[string]string{"hive-site.xml": site, "log4j2.properties": logging} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	port, err := proc.FreePort()
	if err != nil {
		tb.Fatal(err)
	}
	cmd := exec.Command("java", "-XX:TieredStopAtLevel=1", "-Dlog4j.configurationFile=log4j2.properties",
		"-cp", dir+string(os.PathListSeparator)+filepath.Join(spark.Home, "jars", "*"),
		"org.apache.hadoop.hive.metastore.HiveMetaStore", "-p", strconv.Itoa(int(port)))
	cmd.Dir = dir
	proc.Serve(tb, cmd, port)
	return &Metastore{Addr: fmt.Sprint("127.0.0.1:", port)}
}

// URI returns the server's thrift:// URI.
func (m *Metastore) URI() string { return "thrift://" + m.Addr }
