package launch

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"
)

const lookupTimeout = 5 * time.Second

// follow returns the state in which an attempt ends.
func (r *Run) follow(a *attempt, dog *watch) State {
	saved, exited := r.Result(), a.exited
	for {
		select {
		case <-r.killed.Done():
			if state := r.outcome(a); state != StateRunning && a.hasExited() {
				return state
			}
			return r.end(a)
		case <-exited:
			exited = nil
		case <-time.After(r.pause(a, dog)):
		}
		r.look(r.killed, a)
		if state := r.outcome(a); state != StateRunning {
			r.dismiss(a)
			return state
		}
		dog.check(r, a)
		if now := r.Result(); now.Submit != saved.Submit || len(now.Events) != len(saved.Events) {
			saved = now
			r.save()
		}
	}
}

func (r *Run) pause(a *attempt, dog *watch) time.Duration {
	switch {
	case r.has(FirstTask) && !a.hasExited():
		return 5 * time.Second
	case time.Until(dog.due) > 0:
		return min(time.Until(dog.due), 700*time.Millisecond)
	}
	return time.Second
}

// look asks the cluster.
func (r *Run) look(ctx context.Context, a *attempt) {
	if r.cluster == nil || a.said().NotYetSubmitted() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	app, err := r.cluster.Find(ctx, r.Result().Submit)
	if a.lookupErr == nil || !a.hasExited() || errors.Is(a.lookupErr, ErrNotFound) != errors.Is(err, ErrNotFound) {
		a.failingAt = time.Now()
	}
	if a.lookupErr = err; err != nil {
		return
	}
	a.app, a.diagnostics = app, app.Diagnostics
	r.identify(Submit{AppID: app.ID})
	usual := []Phase{Accepted, DriverUp, ExecutorsReady, FirstJob, FirstTask}
	for _, phase := range slices.SortedFunc(maps.Keys(app.Phases), func(p, q Phase) int {
		if p == Accepted || q == Accepted || p == DriverUp || q == DriverUp { // which another clock has timed, or which is reported late
			return cmp.Compare(slices.Index(usual, p), slices.Index(usual, q))
		}
		return cmp.Or(app.Phases[p].Compare(app.Phases[q]), cmp.Compare(slices.Index(usual, p), slices.Index(usual, q)))
	}) {
		if phase == Accepted || r.job.InCluster() && slices.Contains(usual, phase) { // a driver on this host speaks for itself
			r.reach(phase, app.Phases[phase])
		}
	}
}
