package extend_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/slipway/slipway/internal/rig/sparktest"
	"github.com/slipway/slipway/launch"
)

// localJob returns a job that passes the standard checks, in a folder of its own.
// Preflight starts no JVM, but needs an installation to resolve the job against.
func localJob(t *testing.T) launch.Job {
	t.Helper()
	// This machine's site files must not send the standard checks to its servers.
	t.Setenv("HADOOP_CONF_DIR", "")
	t.Setenv("YARN_CONF_DIR", "")
	t.Setenv("SPARK_CONF_DIR", t.TempDir())

	job := launch.Job{App: "etl.py", Dir: t.TempDir(), Env: sparktest.Need(t).Env()}
	job.Set("spark.master", "local")
	if err := os.WriteFile(filepath.Join(job.Dir, job.App), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	return job
}
