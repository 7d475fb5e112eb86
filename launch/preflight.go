package launch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/secret"
	"github.com/slipway/slipway/launch/internal/shell"
)

// A Check finds out, without Spark, whether one thing that a job needs is there.
type Check struct {
	// Name says what is checked, such as "catalog lake".
	Name string

	// Run must return once ctx is done. The checks of a job run side by side.
	Run func(ctx context.Context) Verdict
}

// A Status is how a check ended.
type Status string

// The statuses of a check. Only Failed refuses the job.
const (
	Passed  Status = "passed"
	Warned  Status = "warned"
	Failed  Status = "failed"
	Skipped Status = "skipped" // it could not run
)

// A Verdict is the outcome of a check.
type Verdict struct {
	Check  string // the launcher fills it in
	Status Status
	Detail string // what was found, or why the check could not run
	Remedy string
}

func (v Verdict) String() string {
	text := fmt.Sprintf("check %q %s: %s", v.Check, v.Status, v.Detail)
	if v.Remedy != "" {
		text += ". " + v.Remedy
	}
	return text
}

// A RefusedError says that a job failed preflight.
type RefusedError struct {
	// Verdicts are those of all checks, not only the failed ones.
	Verdicts []Verdict
}

func (e *RefusedError) Error() string {
	var reasons []string
	for _, v := range e.Verdicts {
		if v.Status == Failed {
			reasons = append(reasons, v.String())
		}
	}
	return "launch: job refused: " + strings.Join(reasons, "; ")
}

// Preflight runs the job's checks without starting it. If one fails, the error
// is a [*RefusedError].
func (l *Launcher) Preflight(ctx context.Context, job Job) ([]Verdict, error) {
	_, _, verdicts, err := l.preflight(ctx, job)
	return verdicts, err
}

func (l *Launcher) preflight(ctx context.Context, job Job) (Job, Installation, []Verdict, error) {
	if job.App == "" {
		return job, Installation{}, nil, errors.New("launch: the job has no App")
	}
	var (
		install  Installation
		verdicts []Verdict
		err      error
	)
	for _, u := range job.Unknowns() {
		remedy := "Let the script take it from outside, as in DAY=${DAY:-$(date +%F)}, and set that variable"
		if u.Reason == shell.NotSet {
			remedy = "Set that variable, even to nothing, or pass that argument"
		}
		verdicts = append(verdicts, Verdict{"script", Failed, fmt.Sprintf("%s: %s is unknown, since %s", u.Pos, u.Text, u.Reason), remedy})
	}
	for _, pos := range job.Conditions {
		verdicts = append(verdicts, Verdict{
			"script", Failed, fmt.Sprintf("%s: this line may keep the script from submitting, or make it submit again", pos),
			"Give it what it asks for, or move it out of the script",
		})
	}
	if verdicts == nil {
		if job, install, err = l.Resolve(job); err != nil {
			return job, install, nil, err
		}
		if l.cfg.Checks != nil {
			verdicts = runChecks(ctx, l.cfg.Checks(job), l.cfg.PreflightTimeout)
		}
	}
	redact := secret.Redactor(job.secrets()).Replace
	for i, v := range verdicts {
		verdicts[i].Detail, verdicts[i].Remedy = redact(v.Detail), redact(v.Remedy)
	}
	if ctx.Err() != nil {
		return job, install, nil, fmt.Errorf("launch: preflight: %w", context.Cause(ctx))
	}
	if slices.ContainsFunc(verdicts, func(v Verdict) bool { return v.Status == Failed }) {
		err = &RefusedError{verdicts}
	}
	return job, install, verdicts, err
}

func runChecks(ctx context.Context, checks []Check, timeout time.Duration) []Verdict {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	results := make([]chan Verdict, len(checks))
	for i, check := range checks {
		results[i] = make(chan Verdict, 1)
		go func() { results[i] <- check.Run(ctx) }()
	}

	// A check gets a moment to report what the deadline has told it. One that
	// is stuck, as in a call to a dead mount, is left behind.
	late := make(chan struct{})
	defer context.AfterFunc(ctx, func() { time.AfterFunc(250*time.Millisecond, func() { close(late) }) })()
	verdicts := make([]Verdict, len(checks))
	for i, result := range results {
		select {
		case verdicts[i] = <-result:
		case <-late:
			verdicts[i] = Verdict{Status: Skipped, Detail: fmt.Sprintf("it did not end within %s", timeout)}
			if len(result) > 0 {
				verdicts[i] = <-result
			}
		}
		verdicts[i].Check = checks[i].Name
	}
	return verdicts
}
