package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/slipway/slipway/advisor"
	"github.com/slipway/slipway/launch"
	"github.com/slipway/slipway/sink"
)

const (
	table = "slipway_runs"

	// For replicas, create it beforehand as a ReplicatedMergeTree.
	createTable = `CREATE TABLE IF NOT EXISTS ` + table + ` (
		id String, name String, app_id String, state LowCardinality(String), cause LowCardinality(String),
		started DateTime64(3, 'UTC'), duration_ms UInt64, first_task_ms UInt64, attempts UInt8, warm Bool, command String
	) ENGINE = MergeTree ORDER BY (started, id) SETTINGS non_replicated_deduplication_window = 1000`
)

type record struct {
	ID, Name, AppID, State, Cause string
	Started                       time.Time
	DurationMS, FirstTaskMS       int64
	Attempts                      int
	Warm                          bool
	Command                       string
}

func recordOf(r launch.Result) record {
	row := record{
		ID: r.ID, Name: r.Name, AppID: r.AppID, State: string(r.State), Started: r.Events[0].At, Attempts: r.Attempts, Warm: r.Warm, Command: r.Command,
		DurationMS: r.Events[len(r.Events)-1].Elapsed.Milliseconds(), FirstTaskMS: r.TimeToFirstTask.Milliseconds(),
	}
	if report, _ := advisor.DiagnoseRun(advisor.Input{}, r); r.State == launch.StateFailed && len(report.Findings) > 0 {
		row.Cause = report.Findings[0].Rule
	}
	return row
}

// A recorder copies the launcher's records to ClickHouse. The launcher's folder is its outbox: a
// run gets a mark there once its row is committed. After a crash before the mark, the row is sent
// again under the same key, and dropped.
type recorder struct {
	launcher *launch.Launcher
	cfg      sink.Config
	out      *sink.Sink[record] // nil until ClickHouse has answered
	nudges   chan struct{}
}

func newRecorder(launcher *launch.Launcher, cfg sink.Config) (*recorder, error) {
	conn, err := sink.Connect(cfg) // which only checks the DSN
	if err != nil {
		return nil, err
	}
	return &recorder{launcher: launcher, cfg: cfg, nudges: make(chan struct{}, 1)}, conn.Close()
}

// nudge says that a run has ended.
func (r *recorder) nudge() {
	select {
	case r.nudges <- struct{}{}:
	default:
	}
}

func (r *recorder) follow(ctx context.Context) {
	for tick := time.Tick(15 * time.Second); ctx.Err() == nil; {
		if err := r.sweep(ctx); err != nil && ctx.Err() == nil {
			r.cfg.Logger.Warn("records wait for ClickHouse", "error", err)
		}
		select {
		case <-tick:
		case <-r.nudges:
		case <-ctx.Done():
		}
	}
}

func (r *recorder) close(ctx context.Context) error {
	err := r.sweep(ctx)
	if r.out != nil {
		err = errors.Join(err, r.out.Close(ctx))
	}
	return err
}

// sweep delivers the record of each run that has ended and has no mark.
func (r *recorder) sweep(ctx context.Context) error {
	if err := r.open(ctx); err != nil {
		return err
	}
	defer r.out.Undelivered() // they are still in the folder
	results, err := r.launcher.Results()
	for _, result := range results {
		mark := filepath.Join(result.Dir, "recorded")
		if _, errMark := os.Stat(mark); errMark == nil || result.State == launch.StateRunning {
			continue
		}
		receipt, errSend := r.out.SendKeyed(ctx, result.ID, recordOf(result))
		if errSend != nil { // a row that does not fit must not hold up the others
			err = errors.Join(err, errSend)
			continue
		}
		if errWait := receipt.Wait(ctx); errWait != nil {
			return errors.Join(err, errWait)
		}
		err = errors.Join(err, os.WriteFile(mark, nil, 0o600))
	}
	return err
}

func (r *recorder) open(ctx context.Context) error {
	if r.out != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	conn, err := sink.Connect(r.cfg)
	if err == nil {
		err = errors.Join(conn.Exec(ctx, createTable), conn.Close())
	}
	if err == nil {
		r.out, err = sink.Open[record](ctx, r.cfg)
	}
	return err
}
