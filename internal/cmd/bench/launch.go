//go:build unix

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/catalog"
	"github.com/slipway/slipway/internal/rig/laketest"
	"github.com/slipway/slipway/internal/rig/launchtest"
	"github.com/slipway/slipway/internal/rig/proc"
	"github.com/slipway/slipway/internal/rig/relay"
	"github.com/slipway/slipway/internal/rig/sparktest"
	"github.com/slipway/slipway/launch"
	"github.com/slipway/slipway/launch/auto"
)

func benchLaunch(ctx context.Context) error {
	for _, bench := range []func(testing.TB) error{benchWarmStart, benchPreflight} {
		if err := withRig(ctx, bench); err != nil {
			return err
		}
	}
	return benchLag(ctx)
}

// icebergJob returns a local job with the catalog lake. Its conf folder logs at the
// level WARN, but for the line that starts a task.
func icebergJob(tb testing.TB, settings ...string) launch.Job {
	spark := sparktest.Need(tb).Quiet(tb, "spark.master local[2]\n")
	logging, err := os.OpenFile(filepath.Join(spark.ConfDir, "log4j2.properties"), os.O_APPEND|os.O_WRONLY, 0)
	if err == nil {
		_, err = logging.WriteString("logger.tasks.name = org.apache.spark.scheduler.TaskSetManager\nlogger.tasks.level = info\n")
		logging.Close()
	}
	if err != nil {
		tb.Fatal(err)
	}
	return launchtest.Job(tb, spark, append([]string{
		"spark.jars", spark.IcebergJar, "spark.sql.extensions", "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
		"spark.sql.catalog.lake", "org.apache.iceberg.spark.SparkCatalog",
	}, settings...)...)
}

// plainSubmit runs a job without Slipway, for at most limit. It returns the time to its
// first task, or zero, and to its end.
func plainSubmit(ctx context.Context, job launch.Job, limit time.Duration) (firstTask, end time.Duration, _ error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	read, write, err := os.Pipe()
	if err != nil {
		return 0, 0, err
	}
	defer read.Close()
	cmd := exec.Command(filepath.Join(job.Getenv("SPARK_HOME"), "bin", "spark-submit"), job.Arguments()...)
	cmd.Dir, cmd.Env, cmd.Stderr = job.Dir, append(os.Environ(), job.Env...), write
	start := time.Now()
	p, err := proc.Start(cmd)
	if write.Close(); err != nil {
		return 0, 0, err
	}
	defer context.AfterFunc(ctx, p.Kill)()
	for lines := bufio.NewScanner(read); lines.Scan(); {
		if firstTask == 0 && strings.Contains(lines.Text(), "Starting task") {
			firstTask = time.Since(start)
		}
	}
	err = p.Wait(ctx)
	return firstTask, time.Since(start), err
}

// launched returns the time from the call of Start to the caller's event of the first task.
func launched(ctx context.Context, launcher *launch.Launcher, job launch.Job) (firstTask time.Duration, result launch.Result, _ error) {
	start := time.Now()
	run, err := launcher.Start(ctx, job)
	if err != nil {
		return 0, result, err
	}
	defer func() { _ = run.Kill(context.Background()) }()
	for e := range run.Events(ctx) {
		if e.Kind == launch.Reached && e.Phase == launch.FirstTask {
			firstTask = time.Since(start)
		}
	}
	if result, err = run.Wait(ctx); err != nil || firstTask == 0 {
		err = fmt.Errorf("%w\n%s", errors.Join(err, errors.New("no first task")), launchtest.Output(result))
	}
	return firstTask, result, err
}

// warmedUp returns a launcher that has the archive for a job, and the time that building it took.
func warmedUp(tb testing.TB, job launch.Job) (*launch.Launcher, time.Duration) {
	cfg := auto.Config()
	cfg.Dir, cfg.WarmBytes = tb.TempDir(), 1<<30
	first := launchtest.New(tb, cfg)
	if _, _, err := launched(tb.Context(), first, job); err != nil {
		tb.Fatal(err)
	}
	start := time.Now()
	_ = first.Close(tb.Context())
	return launchtest.New(tb, cfg), time.Since(start)
}

// archiveOnly undoes the rest of a warm start.
const archiveOnly = "-XX:MetaspaceSize=21m -XX:Tier4InvocationThreshold=5000 -XX:Tier4MinInvocationThreshold=600 -XX:Tier4CompileThreshold=15000"

func benchWarmStart(tb testing.TB) error {
	const query = "SELECT sum(id) FROM lake.db.rewritten WHERE id > 3"
	ctx, table := tb.Context(), laketest.Iceberg(tb)["rewritten"]
	java := icebergJob(tb, "spark.sql.catalog.lake.type", "hadoop", "spark.sql.catalog.lake.warehouse", filepath.Join(table.Dir, "..", ".."))
	java.Args = []string{"sql=" + query}
	python := java
	python.App, python.Args, python.Settings = filepath.Join(tb.TempDir(), "query.py"), []string{query}, java.Settings[1:] // without --class
	if err := os.WriteFile(python.App, []byte("import sys\nfrom pyspark.sql import SparkSession\nSparkSession.builder.getOrCreate().sql(sys.argv[1]).collect()\n"), 0o600); err != nil {
		return err
	}

	for i, job := range []launch.Job{java, python} {
		note("an Iceberg query from %s, with plain spark-submit and warm", filepath.Base(job.App))
		launcher, built := warmedUp(tb, job)
		warmStart := func(job launch.Job) func() (time.Duration, error) {
			return func() (time.Duration, error) {
				firstTask, result, err := launched(ctx, launcher, job)
				if err == nil && !result.Warm {
					err = errors.New("the start was cold")
				}
				return firstTask, err
			}
		}
		results, err := inTurns(ctx, 9,
			func() (time.Duration, error) {
				firstTask, _, err := plainSubmit(ctx, job, 5*time.Minute)
				return firstTask, err
			},
			warmStart(job), warmStart(launchtest.With(job, job.Args, "spark.driver.extraJavaOptions", archiveOnly)))
		if err != nil {
			return err
		}
		plain, warm, kind := median(results[0], time.Duration.Seconds), median(results[1], time.Duration.Seconds), []string{"", "_python"}[i]
		figure("warm_start_speedup"+kind, plain/warm)
		figure("archive_only_speedup"+kind, plain/median(results[2], time.Duration.Seconds))
		figure("plain_start"+kind+"_s", plain)
		figure("warm_start"+kind+"_s", warm)
		figure("archive_build"+kind+"_s", built.Seconds())
	}
	return nil
}

func benchPreflight(tb testing.TB) error {
	const patience = 2 * time.Minute
	launcher := launchtest.New(tb, auto.Config())
	for i, addr := range []string{relay.Refusing(tb), relay.Silent(tb)} {
		kind := []string{"refused", "silent"}[i]
		note("a metastore that is %s; plain spark-submit is stopped after %s", kind, patience)
		job := icebergJob(tb, "spark.sql.catalog.lake.uri", "thrift://"+addr)
		job.Args = []string{"sql=SELECT * FROM lake.db.events", "lake.db.events"}
		var worst time.Duration
		for range 5 {
			start := time.Now()
			if _, err := launcher.Start(tb.Context(), job); !errors.Is(err, catalog.ErrUnavailable) {
				return errors.Join(errors.New("the job was not refused"), err)
			}
			worst = max(worst, time.Since(start))
		}
		_, plain, _ := plainSubmit(tb.Context(), job, patience)
		figure("preflight_"+kind+"_s", worst.Seconds())
		figure("plain_"+kind+"_s", plain.Seconds())
	}
	return tb.Context().Err()
}
