package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/slipway/slipway/launch/internal/store"
)

// Attach takes up a run that an earlier process has left, such as one that
// [Launcher.Results] shows as running or unknown after a restart. It finds the
// application by the submit's tag, and needs Config.Cluster. The job must be the one
// that was started, since it says where the cluster is.
//
// While the old spark-submit is still submitting, Attach waits. If that has ended
// and the cluster knows no such application, the error is [ErrNotFound]. For a run
// that has ended, it returns a Run that has ended.
func (l *Launcher) Attach(ctx context.Context, job Job, id string) (*Run, error) {
	recorded, err := l.Result(id)
	if err != nil {
		return nil, err
	}
	if recorded.State != StateRunning && recorded.State != StateUnknown {
		r := &Run{clearance: clearance{id: id}, result: recorded, done: make(chan struct{}), kill: func() {}, force: func() {}}
		close(r.done)
		return r, nil
	}
	c := clearance{id: store.NewID(), job: job}
	err = l.prepare(ctx, &c)
	var r *Run
	if c.id = id; err == nil {
		r, err = l.attach(ctx, c, recorded)
	}
	if err != nil {
		os.RemoveAll(c.scratch)
		return nil, fmt.Errorf("launch: attach to %s: %w", id, err)
	}
	return r, nil
}

func (l *Launcher) attach(ctx context.Context, c clearance, recorded Result) (*Run, error) {
	r, err := l.newRun(c)
	switch {
	case err != nil:
		return nil, err
	case refuses(c.verdicts):
		return nil, &RefusedError{c.verdicts}
	case r.cluster == nil:
		return nil, fmt.Errorf("the job has no Config.Cluster to ask: %w", errors.ErrUnsupported)
	}
	recorded.State, recorded.Diagnostics = StateRunning, ""
	recorded.Events = slices.DeleteFunc(recorded.Events, func(e Event) bool { return e.Phase == Finished })
	r.result = recorded

	a := &attempt{tag: recorded.Tag, exited: make(chan struct{}), exitCode: recorded.ExitCode, tail: recorded.Tail}
	close(a.exited)
	for {
		submitting := r.runs.Live(r.id)
		if r.look(ctx, a); a.lookupErr == nil {
			break
		}
		if !submitting || !errors.Is(a.lookupErr, ErrNotFound) {
			return nil, a.lookupErr
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(time.Second):
		}
	}
	r.lock, _ = r.runs.Claim(r.id) // unless the old spark-submit has it
	r.save()
	r.supervise(a)
	return r, nil
}
