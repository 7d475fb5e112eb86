package chtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/slipway/slipway/internal/rig/proc"
	"github.com/slipway/slipway/internal/rig/sparktest"
)

// ZooKeeper starts the one in Spark's jars, and returns the configuration that
// points an engine at it. A replicated table can then be created, but stays
// read-only, since the embedded engine has no port for other replicas.
func ZooKeeper(tb testing.TB) string {
	tb.Helper()
	spark, dir := sparktest.Need(tb), tb.TempDir()
	port, err := proc.FreePort()
	if err != nil {
		tb.Fatal(err)
	}
	config := fmt.Sprintf("dataDir=data\nclientPortAddress=127.0.0.1\nclientPort=%d\nadmin.enableServer=false\n", port)
	if err := os.WriteFile(filepath.Join(dir, "zoo.cfg"), []byte(config), 0o600); err != nil {
		tb.Fatal(err)
	}
	cmd := exec.Command("java", "-cp", filepath.Join(spark.Home, "jars", "*"), "org.apache.zookeeper.server.ZooKeeperServerMain", "./zoo.cfg")
	cmd.Dir = dir
	proc.Serve(tb, cmd, port)
	return fmt.Sprintf("<zookeeper><node><host>127.0.0.1</host><port>%d</port></node></zookeeper>", port)
}
