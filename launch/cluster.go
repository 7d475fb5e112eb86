package launch

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"
)

// ErrNotFound says that there is no such run, or that a cluster knows no such
// application.
var ErrNotFound = errors.New("not found")

// A Cluster is a view into the cluster manager of one job. A run calls it from one
// goroutine: about every second until the first task, and every five after that.
type Cluster interface {
	// Find returns the application of a submit, or [ErrNotFound].
	Find(ctx context.Context, submit Submit) (Application, error)

	// Logs calls keep with the end of each of a few logs of an application that has
	// failed, beginning at a line. A name is one that a file can have.
	Logs(ctx context.Context, app Application, keep func(name string, content io.Reader) error) error
}

// A Submit is what is known of one call of spark-submit.
type Submit struct {
	// Tag is unique to it. It is among the application's YARN tags, and is its
	// setting spark.slipway.tag.
	Tag string `json:"tag"`

	// AppID is Spark's application id, once that is known.
	AppID string `json:"app_id,omitempty"`

	// DriverID is a standalone master's id for a driver in cluster mode.
	DriverID string `json:"driver_id,omitempty"`
}

// An Application is a job as its cluster sees it.
type Application struct {
	ID string

	// State is StateRunning until it has ended, also while it waits.
	State State

	// Diagnostics is the cluster's word on why it waits, or has failed.
	Diagnostics string

	// Phases are those that it is known to have reached.
	Phases map[Phase]time.Time

	// Visible says that Phases would hold FirstTask if a task had started.
	Visible bool
}

func (j Job) onYARN() bool       { return j.Get("spark.master") == yarn }
func (j Job) onStandalone() bool { return strings.HasPrefix(j.Get("spark.master"), standalone) }

// isManaged reports whether the job's cluster manager is one whose ways are known here.
func (j Job) isManaged() bool { return j.onYARN() || j.onStandalone() }
