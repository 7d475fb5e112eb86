package launch

import (
	"cmp"
	"errors"
	"time"
)

func (s State) isFinal() bool { return s != "" && s != StateRunning }

// outcome weighs what the cluster, spark-submit's output and its exit code say.
func (r *Run) outcome(a *attempt) State {
	inCluster, attached := r.job.InCluster(), a.process == nil
	switch {
	case attached && !inCluster && a.app.State == StateSucceeded:
		a.diagnostics = "in client mode only the driver's exit code tells, and its launcher is gone"
		return StateUnknown
	case (inCluster || attached) && a.app.State.isFinal():
		return a.app.State
	case !a.hasExited():
		return StateRunning
	case inCluster || attached:
		return r.outcomeInCluster(a)
	case a.app.State == StateKilled || a.app.State == StateFailed:
		return a.app.State
	case a.exitCode == 0:
		return StateSucceeded
	}
	return StateFailed
}

// outcomeInCluster is for when spark-submit has ended before the cluster has told.
func (r *Run) outcomeInCluster(a *attempt) State {
	said, missing := a.said(), errors.Is(a.lookupErr, ErrNotFound)
	switch {
	case said.Final != "":
		a.diagnostics = cmp.Or(said.Diagnostics, a.diagnostics)
		return State(said.Final)
	case a.exitCode != 0 && (said.NeverRan() || !r.job.isManaged()):
		a.diagnostics = cmp.Or(said.Diagnostics, a.diagnostics)
		return StateFailed
	case r.cluster != nil && (a.lookupErr == nil || time.Since(a.failingAt) < a.patience()):
		return StateRunning
	case a.exitCode != 0 && missing && !r.has(Accepted):
		return StateFailed
	case a.exitCode == 0 && r.job.onYARN() && (r.cluster == nil || r.job.waitsOnYARN()):
		return StateSucceeded
	case r.cluster != nil:
		a.diagnostics = "spark-submit has ended, and the cluster does not tell: " + a.lookupErr.Error()
	default:
		a.diagnostics = "spark-submit has ended without telling, and there is no Config.Cluster to ask"
	}
	return StateUnknown
}

// patience is how long the cluster may fail to tell, once spark-submit has ended.
func (a *attempt) patience() time.Duration {
	switch {
	case errors.Is(a.lookupErr, ErrNotFound): // the submit may still be on its way
		return 3 * time.Second
	case a.app.State == "": // it has never answered
		return 30 * time.Second
	}
	return 10 * time.Minute
}
