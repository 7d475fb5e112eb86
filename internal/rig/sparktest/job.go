package sparktest

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/slipway/slipway/internal/rig/proc"
)

//go:embed Job.java
var jobSource []byte

// JobJar compiles a job for this Spark, and returns the path of its jar. The
// main class, Job, first follows these of its arguments, in order:
//
//	mark=PATH      append a line to the file, which so counts the driver's runs
//	own-listeners  set spark.extraListeners to nothing
//	early-hang     sleep for 10 minutes
//
// It then creates a context, and follows the others:
//
//	task       run one task, and print "task launched at UNIX_MILLISECONDS"
//	slow-task  run one task that sleeps for 8 seconds
//	fail-task  throw "the task was told to fail" in a task
//	fail       throw "the driver was told to fail"
//	sql=TEXT   run a statement, and print its rows
//	hang       sleep for 10 minutes
//	print=KEY  print KEY=VALUE, or KEY=<unset>, on both stdout and stderr
func (s Spark) JobJar(tb testing.TB) string {
	tb.Helper()
	dir := tb.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "Job.java"), jobSource, 0o600); err != nil {
		tb.Fatal(err)
	}
	const quick = "-J-XX:TieredStopAtLevel=1"
	for _, cmd := range []*exec.Cmd{
		exec.Command("javac", quick, "-proc:none", "-cp", filepath.Join(s.Home, "jars", "*"), "-d", "classes", "Job.java"),
		exec.Command("jar", quick, "--create", "--file", "job.jar", "--main-class", "Job", "-C", "classes", "."),
	} {
		cmd.Dir = dir
		p, err := proc.Start(cmd)
		if err != nil {
			tb.Fatal(err)
		}
		tb.Cleanup(p.Kill)
		if err := p.Wait(tb.Context()); err != nil {
			tb.Fatal(err)
		}
	}
	return filepath.Join(dir, "job.jar")
}
