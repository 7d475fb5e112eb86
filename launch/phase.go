package launch

import (
	"strings"
	"time"
)

// A Phase is a step in the start of a job.
type Phase string

// The phases, in their usual order. Those between Submitted and Finished are
// read from what spark-submit prints, so they need the log level INFO, and in
// cluster mode end with DriverUp.
const (
	Submitted      Phase = "submitted"
	Accepted       Phase = "accepted" // by a cluster manager
	DriverUp       Phase = "driver up"
	ExecutorsReady Phase = "executors ready" // the first of them
	FirstJob       Phase = "first job"
	FirstTask      Phase = "first task"
	Finished       Phase = "finished"
)

// An Event says that a job has reached a phase.
type Event struct {
	Phase   Phase
	At      time.Time
	Elapsed time.Duration // since Submitted
}

// signs are Spark's log messages, without the logger's name, which a log4j
// layout may shorten or drop.
var signs = []struct {
	phase Phase
	text  string
}{
	{Accepted, "(state: ACCEPTED)"},
	{Accepted, "Connected to Spark cluster with app ID "},
	{DriverUp, "Running Spark version "},
	{DriverUp, "(state: RUNNING)"},
	{ExecutorsReady, "Starting executor ID driver "},
	{ExecutorsReady, "Registered executor NettyRpcEndpointRef"},
	{FirstJob, "Got job "},
	{FirstJob, "Got map stage job "},
	{FirstTask, "Starting task "},
}

func phaseOf(line string) (Phase, bool) {
	for _, sign := range signs {
		// Spark goes on with a number wherever an application's own output
		// might say the same.
		_, rest, found := strings.Cut(line, sign.text)
		numbered := sign.phase == FirstJob || sign.phase == FirstTask
		if found && (!numbered || rest != "" && '0' <= rest[0] && rest[0] <= '9' && strings.Contains(rest, "(")) {
			return sign.phase, true
		}
	}
	return "", false
}
