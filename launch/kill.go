package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"
)

const (
	shutdownGrace = 10 * time.Second
	killTimeout   = time.Minute
)

func (r *Run) wait(a *attempt, patience time.Duration) {
	select {
	case <-a.exited:
	case <-r.forced.Done():
	case <-time.After(patience):
	}
}

// stop ends an attempt's processes.
func (r *Run) stop(a *attempt) {
	if a.hasExited() {
		return
	}
	stopGroup(a.process, false)
	r.wait(a, shutdownGrace)
	stopGroup(a.process, true) // also whatever has outlived spark-submit
	<-a.exited
}

// dismiss ends a spark-submit whose application has ended. On YARN it is about to exit
// with a last word, but it asks a standalone master only every 10 s.
func (r *Run) dismiss(a *attempt) {
	if r.job.onYARN() {
		r.wait(a, 5*time.Second)
	}
	if !a.hasExited() {
		r.stop(a)
		a.exitCode = -1
	}
}

// end kills an attempt. Its processes go first, so that none can submit afterwards.
func (r *Run) end(a *attempt) State {
	r.awaitID(a)
	r.stop(a)
	ctx, cancel := context.WithTimeout(context.Background(), killTimeout)
	defer cancel()
	r.look(ctx, a)

	ids, said := r.Result().Submit, a.said()
	var err error
	switch inCluster := r.job.InCluster(); {
	case inCluster && a.app.State.isFinal():
		return a.app.State
	case inCluster && said.Final != "":
		return State(said.Final)
	case a.app.State.isFinal() || inCluster && said.NeverRan():
	case r.job.onYARN() && ids.AppID != "":
		// In client mode Spark does this itself, but not while the application waits in its queue.
		if err = r.runClass(ctx, "org.apache.hadoop.yarn.client.cli.ApplicationCLI", "application", "-kill", ids.AppID); !inCluster && r.cluster == nil {
			err = nil
		}
	case !inCluster: // it cannot outlive its driver
	case ids.DriverID != "" && said.ByREST:
		err = r.runClass(ctx, "org.apache.spark.deploy.SparkSubmit", "--master", r.job.Get("spark.master"), "--kill", ids.DriverID)
	case ids.DriverID != "":
		err = r.runClass(ctx, "org.apache.spark.deploy.Client", "kill", r.job.Get("spark.master"), ids.DriverID)
	default:
		err = errors.New("its id in the cluster is not known, or its kind of cluster")
	}
	return r.confirm(ctx, a, err)
}

// awaitID gives spark-submit time to say which application is to be killed, or that
// there is none yet. Without that, one could be left that nobody knows of.
func (r *Run) awaitID(a *attempt) {
	if !r.job.InCluster() || !r.job.isManaged() {
		return
	}
	for deadline := time.Now().Add(killTimeout / 2); time.Now().Before(deadline) && !a.hasExited(); time.Sleep(50 * time.Millisecond) {
		if said := a.said(); said.Sent || said.NotYetSubmitted() || r.Result().AppID != "" {
			return
		}
	}
}

// confirm waits for the cluster to agree, if it can be asked.
func (r *Run) confirm(ctx context.Context, a *attempt, errKill error) State {
	for r.cluster != nil && a.app.State == StateRunning && a.lookupErr == nil {
		if r.look(ctx, a); errKill != nil || a.app.State.isFinal() {
			break
		}
		select {
		case <-ctx.Done():
			errKill = errors.New("the cluster still runs it")
		case <-time.After(200 * time.Millisecond):
		}
	}
	switch {
	case r.job.InCluster() && a.app.State == StateSucceeded:
		return StateSucceeded
	case errKill == nil || a.app.State.isFinal():
		a.diagnostics = r.killReason
		return StateKilled
	}
	a.diagnostics = "spark-submit was killed, but not its application: " + errKill.Error()
	return StateUnknown
}

// runClass runs one of the programs in Spark's jars, which reaches the cluster just as
// spark-submit does, whatever its version and its security.
func (r *Run) runClass(ctx context.Context, class string, args ...string) error {
	cmd := exec.CommandContext(ctx, filepath.Join(r.install.Home, "bin", "spark-class"), append([]string{class}, args...)...)
	r.inEnvironment(cmd, r.job)
	cmd.SysProcAttr, _ = ownGroup()
	cmd.WaitDelay = time.Second
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", class, cmp.Or(ctx.Err(), err), tailOf(r.redactor.Replace(string(out))))
	}
	return nil
}
