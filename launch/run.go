package launch

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slipway/slipway/internal/secret"
)

// A Run is a job that has been started. It is safe for concurrent use.
type Run struct {
	job      Job
	verdicts []Verdict
	process  *os.Process
	done     chan struct{}
	result   Result // set before done is closed

	mu      sync.Mutex
	events  []Event
	changed chan struct{} // closed and replaced with each event
	killed  bool
}

// A Result is how a run went.
type Result struct {
	// ExitCode is that of spark-submit, or -1 if a signal ended it.
	ExitCode int

	// Phases are those that were seen, in order.
	Phases []Event

	// TimeToFirstTask is from Submitted to FirstTask, or 0 if no task was seen.
	TimeToFirstTask time.Duration

	// Tail is the last lines of output above the level INFO, with secrets masked.
	Tail []string
}

// Errors of [Run.Wait].
var (
	ErrFailed = errors.New("launch: the job failed")
	ErrKilled = errors.New("launch: the job was killed")

	// ErrDetached says that spark-submit has ended while its application may
	// live on in the cluster.
	ErrDetached = errors.New("launch: spark-submit has ended, but the application may still run in the cluster")
)

func startRun(job Job, install Installation, verdicts []Verdict, show func(line string)) (*Run, error) {
	cmd, cleanup, err := submitCommand(job, install)
	if err != nil {
		return nil, err
	}
	r := &Run{job: job, verdicts: verdicts, done: make(chan struct{}), changed: make(chan struct{})}
	out := &output{redactor: secret.Redactor(job.secrets()), onLine: func(line string) {
		if phase, ok := phaseOf(line); ok {
			r.reach(phase)
		}
	}, show: show}
	cmd.Stdout, cmd.Stderr = out, out
	cmd.WaitDelay = 2 * time.Second // a child that outlives Spark may keep the pipe open
	r.reach(Submitted)
	if err := cmd.Start(); err != nil {
		cleanup()
		return nil, err
	}
	r.process = cmd.Process

	go func() {
		_ = cmd.Wait() // ProcessState has all of it
		cleanup()
		out.flush()
		r.reach(Finished)
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.killed {
			stopGroup(r.process, true) // whatever ignored the first signal
		}
		r.result = Result{ExitCode: cmd.ProcessState.ExitCode(), Phases: r.events, Tail: out.tail}
		if i := slices.IndexFunc(r.events, func(e Event) bool { return e.Phase == FirstTask }); i >= 0 {
			r.result.TimeToFirstTask = r.events[i].Elapsed
		}
		close(r.done)
	}()
	return r, nil
}

// reach records the first time that a phase is seen.
func (r *Run) reach(phase Phase) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.ContainsFunc(r.events, func(e Event) bool { return e.Phase == phase }) {
		return
	}
	e := Event{Phase: phase, At: time.Now()}
	if len(r.events) > 0 {
		e.Elapsed = e.At.Sub(r.events[0].At)
	}
	r.events = append(r.events, e)
	close(r.changed)
	r.changed = make(chan struct{})
}

// Verdicts returns what preflight found.
func (r *Run) Verdicts() []Verdict { return slices.Clone(r.verdicts) }

// Events yields the run's phases from the beginning, and then as they happen,
// until Finished or until ctx is done. A slow receiver holds nothing up.
func (r *Run) Events(ctx context.Context) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		for next := 0; ; {
			r.mu.Lock()
			events, changed := r.events[next:], r.changed
			r.mu.Unlock()
			for _, e := range events {
				if next++; !yield(e) || e.Phase == Finished {
					return
				}
			}
			select {
			case <-changed:
			case <-ctx.Done():
				return
			}
		}
	}
}

// Wait waits for the run to end. The error is nil only if the job succeeded.
// Otherwise it is [ErrFailed], [ErrKilled] or [ErrDetached], beside the Result.
//
// If ctx is done first, Wait returns its error and the job runs on.
func (r *Run) Wait(ctx context.Context) (Result, error) {
	select {
	case <-r.done:
	case <-ctx.Done():
		return Result{}, fmt.Errorf("launch: wait: %w", context.Cause(ctx))
	}
	result := r.result
	result.Phases, result.Tail = slices.Clone(result.Phases), slices.Clone(result.Tail)
	switch {
	case r.job.InCluster() && (r.killed || result.ExitCode == 0 && !r.job.waitsForApp()):
		return result, ErrDetached
	case r.killed:
		return result, ErrKilled
	case result.ExitCode != 0:
		return result, fmt.Errorf("%w: spark-submit exited with %d", ErrFailed, result.ExitCode)
	}
	return result, nil
}

// waitsForApp reports whether, in cluster mode, spark-submit exits with the
// application's own outcome. Only on YARN does it.
func (j Job) waitsForApp() bool {
	return j.Get("spark.master") == yarn && !strings.EqualFold(j.Get("spark.yarn.submit.waitAppCompletion"), "false")
}

// Kill ends spark-submit and all its children, and waits for them. They get
// 10 s to shut down, or less if ctx is done sooner. It does nothing to a run
// that has ended.
//
// In cluster mode the application is not among those children, and Kill
// returns [ErrDetached].
func (r *Run) Kill(ctx context.Context) error {
	if !r.signal(false) {
		return nil
	}
	select {
	case <-r.done:
	case <-ctx.Done():
	case <-time.After(10 * time.Second):
	}
	r.signal(true)
	<-r.done
	if r.job.InCluster() {
		return ErrDetached
	}
	return nil
}

// signal reports false if the run has ended, and its process id is free.
func (r *Run) signal(force bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	select {
	case <-r.done:
		return false
	default:
		r.killed = true
		stopGroup(r.process, force)
		return true
	}
}
