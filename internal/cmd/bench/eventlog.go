//go:build unix

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/slipway/slipway/advisor/eventlog"
	"github.com/slipway/slipway/catalog/storage"
	"github.com/slipway/slipway/internal/rig/sparktest"
)

func benchEventLog(ctx context.Context) error {
	return withRig(ctx, func(tb testing.TB) error {
		note("running 45 joins on real Spark, for their event log")
		spark, dir := sparktest.Need(tb), tb.TempDir()
		spark.Batch(tb, nil, []sparktest.Application{{
			Conf: map[string]string{
				"spark.eventLog.enabled": "true", "spark.eventLog.dir": dir, "spark.eventLog.compress": "false", "spark.eventLog.rolling.enabled": "false",
				"spark.sql.autoBroadcastJoinThreshold": "-1", "spark.sql.adaptive.coalescePartitions.enabled": "false", "spark.shuffle.sort.bypassMergeThreshold": "1",
			},
			SQL: slices.Repeat([]string{"SELECT count(*) FROM range(0, 9999, 1, 60) JOIN range(0, 999, 1, 40) USING (id)"}, 45),
		}})
		paths, _ := filepath.Glob(filepath.Join(dir, "local-*"))
		if len(paths) != 1 {
			return errors.New("no event log was written")
		}
		log, err := os.ReadFile(paths[0])
		if err != nil {
			return err
		}
		figure("eventlog_mb", float64(len(log))/1e6)
		return errors.Join(benchReplay(tb, spark, log, filepath.Base(paths[0])), benchReplayMemory(tb, log))
	})
}

// benchReplay gives the History Server a new copy of the log for each round, since it keeps what it has replayed.
func benchReplay(tb testing.TB, spark sparktest.Spark, log []byte, id string) error {
	const warmUp, rounds = 3, 5
	dir := tb.TempDir()
	for i := range warmUp + rounds {
		name := fmt.Sprint("app-", i)
		if err := os.WriteFile(filepath.Join(dir, name), bytes.ReplaceAll(log, []byte(id), []byte(name)), 0o600); err != nil {
			return err
		}
	}
	note("replaying it in a History Server, and reading it")
	history := spark.History(tb, dir)
	for i := range warmUp + rounds {
		history.Get(tb, fmt.Sprint("app-", i), new(any)) // once it has listed them all
	}
	var round, tasks int64
	results, err := inTurns(tb.Context(), warmUp+rounds, func() (time.Duration, error) {
		var executors []struct{ CompletedTasks int64 }
		start := time.Now()
		history.Get(tb, fmt.Sprint("app-", round, "/allexecutors"), &executors)
		tasks = executors[0].CompletedTasks
		defer time.Sleep(time.Second) // for its compiler and its collector to rest
		return time.Since(start), nil
	}, func() (time.Duration, error) {
		start := time.Now()
		run, err := eventlog.Read(tb.Context(), storage.Local{}, filepath.Join(dir, fmt.Sprint("app-", round)))
		if round++; err == nil && run.Tasks.Succeeded != tasks {
			err = fmt.Errorf("%d tasks were read, and the History Server has %d", run.Tasks.Succeeded, tasks)
		}
		return time.Since(start), err
	})
	if err != nil {
		return err
	}
	theirs, ours := median(results[0][warmUp:], time.Duration.Seconds), median(results[1][warmUp:], time.Duration.Seconds)
	figure("eventlog_speedup", theirs/ours)
	figure("eventlog_read_s", ours)
	figure("history_server_replay_s", theirs)
	return nil
}

// benchReplayMemory repeats the log's queries until it has a gigabyte.
func benchReplayMemory(tb testing.TB, log []byte) error {
	lineOf := func(event string) int {
		before, _, _ := bytes.Cut(log, []byte(event))
		return bytes.LastIndexByte(before, '\n') + 1
	}
	from, to := lineOf("SQLExecutionStart"), lineOf("SparkListenerApplicationEnd")
	path := filepath.Join(tb.TempDir(), "app")
	if err := os.WriteFile(path, slices.Concat(log[:from], bytes.Repeat(log[from:to], 1e9/(to-from)+1), log[to:]), 0o600); err != nil {
		return err
	}
	peak, err := peakMiB(tb.Context(), buildExample(tb, "doctor"), "--json", "--event-log", path)
	figure("eventlog_peak_mib", peak)
	return err
}
