package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"
)

// Config configures a [Launcher]. The zero value runs jobs without preflight.
type Config struct {
	// SparkHome is the Spark that runs every job. By default each runs on the
	// one that its script would use: $SPARK_HOME, or else its spark-submit.
	SparkHome string

	// Checks returns the preflight checks for a resolved job, as checks.Standard
	// does. To drop, add or replace a check, wrap that function.
	Checks func(Job) []Check

	// PreflightTimeout is the deadline that all checks share. The default is 4 s.
	PreflightTimeout time.Duration

	// Output gets what the jobs print, a whole line at a time, with their
	// secrets masked. Nil discards it.
	Output io.Writer
}

// A Launcher starts Spark jobs. It is safe for concurrent use.
type Launcher struct {
	cfg    Config
	output sync.Mutex
}

// New returns a Launcher. It does no I/O.
func New(cfg Config) (*Launcher, error) {
	if cfg.PreflightTimeout < 0 {
		return nil, errors.New("launch: Config.PreflightTimeout is negative")
	}
	cfg.PreflightTimeout = cmp.Or(cfg.PreflightTimeout, 4*time.Second)
	return &Launcher{cfg: cfg}, nil
}

// Resolve returns the job with its Defaults read, and the Spark that would run
// it. Preflight and Start do this themselves.
func (l *Launcher) Resolve(job Job) (Job, Installation, error) {
	var (
		install Installation
		err     error
	)
	if l.cfg.SparkHome != "" {
		install, err = inspectHome(l.cfg.SparkHome)
	} else {
		install, err = findSpark(job)
	}
	if err == nil {
		job.Defaults, err = install.defaults(job)
	}
	if err != nil {
		return job, install, fmt.Errorf("launch: %w", err)
	}
	return job, install, nil
}

// Start runs preflight, and then spark-submit. A job that fails a check never
// reaches Spark, and the error is a [*RefusedError].
//
// ctx bounds only the call. The job runs in a process group of its own, so it
// goes on after Ctrl-C unless the caller uses [Run.Kill].
func (l *Launcher) Start(ctx context.Context, job Job) (*Run, error) {
	job, install, verdicts, err := l.preflight(ctx, job)
	if err != nil {
		return nil, err
	}
	run, err := startRun(job, install, verdicts, l.print)
	if err != nil {
		return nil, fmt.Errorf("launch: start spark-submit: %w", err)
	}
	return run, nil
}

func (l *Launcher) print(line string) {
	if l.cfg.Output != nil {
		l.output.Lock()
		defer l.output.Unlock()
		_, _ = io.WriteString(l.cfg.Output, line+"\n") // a full disk must not stall the job
	}
}
