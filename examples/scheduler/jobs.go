package main

import (
	"context"

	"github.com/slipway/slipway/launch"
)

func readJob(path string) (launch.Job, error) {
	script, err := launch.ReadScript(path)
	if err != nil {
		return launch.Job{}, err
	}
	return launch.ParseScript(script)
}

// runJob runs a script once, as it is now. It kills the job once ctx is done.
func (s *service) runJob(ctx context.Context, script string) {
	job, err := readJob(script)
	var run *launch.Run
	if err == nil {
		run, err = s.launcher.Start(ctx, job)
	}
	if err != nil {
		s.log.Error("a job cannot start", "script", script, "error", err)
		return
	}
	result, err := run.Wait(ctx)
	if result.State == launch.StateRunning {
		err = run.Kill(context.WithoutCancel(ctx))
		result = run.Result()
	}
	s.log.Info("a job has ended", "script", script, "run", result.ID, "state", result.State, "first_task", result.TimeToFirstTask, "error", err)
	s.recorder.nudge()
}
