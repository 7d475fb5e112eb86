//go:build linux

package launch_test

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/rig/proc"
	"github.com/slipway/slipway/internal/rig/sparktest"
	"github.com/slipway/slipway/internal/rig/wait"
	"github.com/slipway/slipway/launch"
)

// start runs testdata/job.py, and returns a mark that its processes carry.
func start(t *testing.T, spark sparktest.Spark, out *strings.Builder, mode string, conf ...string) (*launch.Run, string) {
	t.Helper()
	mark := "SLIPWAY_TEST_MARK=" + rand.Text()
	job := launch.Job{App: "testdata/job.py", Args: []string{mode}, Env: append(spark.Env(), mark)}
	for pair := range slices.Chunk(append(conf, "spark.master", "local[1]", "spark.ui.enabled", "false"), 2) {
		job.Set(pair[0], pair[1])
	}
	launcher, err := launch.New(launch.Config{Output: out})
	must(t, err)
	run, err := launcher.Start(t.Context(), job)
	must(t, err)
	t.Cleanup(func() { _ = run.Kill(t.Context()) })
	return run, mark
}

func TestRunReportsPhasesAndKeepsSecrets(t *testing.T) {
	spark := sparktest.Need(t)
	spark.ConfDir = t.TempDir()
	write(t, spark.ConfDir+"/spark-defaults.conf", "spark.test.shared still there\n")
	t.Setenv("TMPDIR", t.TempDir())
	var out strings.Builder
	run, mark := start(t, spark, &out, "report", "spark.test.token", `hush \é=#`)

	var phases []launch.Phase
	for event := range run.Events(t.Context()) {
		phases = append(phases, event.Phase)
		if event.Phase != launch.DriverUp {
			continue
		}
		commands := strings.Join(proc.WithEnv(mark), "\n")
		if !strings.Contains(commands, "java") || strings.Contains(commands, "hush") {
			t.Errorf("while the driver is up, the processes are:\n%s", commands)
		}
	}
	result, err := run.Wait(t.Context())
	if err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	want := []launch.Phase{launch.Submitted, launch.DriverUp, launch.ExecutorsReady, launch.FirstJob, launch.FirstTask, launch.Finished}
	if !slices.Equal(phases, want) || result.TimeToFirstTask != result.Phases[4].Elapsed || result.TimeToFirstTask == 0 {
		t.Errorf("phases %v, result %+v", phases, result)
	}
	for _, line := range []string{`token: [redacted] reversed: #=é\ hsuh`, "shared: still there"} {
		if !strings.Contains(out.String(), line) {
			t.Errorf("the output lacks %q:\n%s", line, &out)
		}
	}
	left, err := os.ReadDir(os.Getenv("TMPDIR"))
	if err != nil || slices.ContainsFunc(left, func(e os.DirEntry) bool { return strings.HasPrefix(e.Name(), "slipway") }) {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestFailedRunSaysWhy(t *testing.T) {
	run, _ := start(t, sparktest.Need(t), new(strings.Builder), "fail")
	result, err := run.Wait(t.Context())
	if !errors.Is(err, launch.ErrFailed) || result.ExitCode != 1 || !slices.Contains(result.Tail, "RuntimeError: the job's own mistake") {
		t.Errorf("error %v, result %+v", err, result)
	}
}

func TestCancelledWaitDetachesAndKillEndsAll(t *testing.T) {
	run, mark := start(t, sparktest.Need(t), new(strings.Builder), "hang")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for event := range run.Events(ctx) {
		if event.Phase == launch.FirstTask {
			cancel()
		}
	}
	if _, err := run.Wait(ctx); !errors.Is(err, context.Canceled) || len(proc.WithEnv(mark)) < 2 {
		t.Errorf("Wait: %v, with the processes %q", err, proc.WithEnv(mark))
	}
	must(t, run.Kill(t.Context()))
	if _, err := run.Wait(t.Context()); !errors.Is(err, launch.ErrKilled) {
		t.Errorf("Wait after Kill: %v", err)
	}
	wait.For(t, "no process is left", func() bool { return len(proc.WithEnv(mark)) == 0 })
}
