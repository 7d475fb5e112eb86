package checks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/slipway/slipway/internal/failover"
	"github.com/slipway/slipway/launch"
	"github.com/slipway/slipway/launch/yarn"
)

func (s subject) cluster() []launch.Check {
	master := s.Get("spark.master")
	if addrs, ok := strings.CutPrefix(master, "spark://"); ok {
		return []launch.Check{s.master(func(ctx context.Context) error {
			return failover.Reachable(ctx, new(net.Dialer).DialContext, strings.Split(strings.ReplaceAll(addrs, "spark://", ""), ","))
		})}
	}
	if master != "yarn" {
		return nil
	}
	client, err := yarn.New(s.Job, yarn.Config{})
	if err != nil {
		return []launch.Check{verdict("queue", launch.Verdict{Status: launch.Skipped, Detail: err.Error()})}
	}
	return []launch.Check{s.master(client.Ping), {Name: "queue", Run: func(ctx context.Context) launch.Verdict { return s.queue(ctx, client) }}}
}

// master fails in either deploy mode, since spark-submit itself must reach it.
func (s subject) master(reach func(context.Context) error) launch.Check {
	return launch.Check{Name: "master", Run: func(ctx context.Context) launch.Verdict {
		if err := reach(ctx); err != nil {
			return launch.Verdict{Status: launch.Failed, Detail: err.Error(), Remedy: "Start the cluster, or correct its address", Err: failover.ErrUnavailable}
		}
		return launch.Verdict{Status: launch.Passed, Detail: s.Get("spark.master") + " accepts connections"}
	}}
}

func (s subject) queue(ctx context.Context, client *yarn.Client) launch.Verdict {
	const key = "spark.yarn.queue"
	containers, err := s.Containers()
	if err != nil {
		return launch.Verdict{Status: launch.Failed, Detail: strings.ReplaceAll(err.Error(), "\n", "; ")}
	}
	// A placement rule may send a job elsewhere, above all one that names no queue.
	failure := launch.Failed
	if s.Get(key) == "" {
		failure = launch.Warned
	}
	q, err := client.Queue(ctx, cmp.Or(s.Get(key), "default"))
	switch {
	case errors.Is(err, yarn.ErrMayBeCreated):
		return launch.Verdict{Status: launch.Warned, Detail: err.Error()}
	case errors.Is(err, launch.ErrNotFound) || errors.Is(err, yarn.ErrUnusableQueue):
		return launch.Verdict{Status: failure, Detail: err.Error(), Remedy: "Correct " + s.where(key)}
	case err != nil:
		return launch.Verdict{Status: launch.Skipped, Detail: err.Error()}
	}
	if s.Get("spark.yarn.executor.nodeLabelExpression")+s.Get("spark.yarn.am.nodeLabelExpression") != "" {
		q.Max = launch.Resources{} // it is that of the nodes without a label
	}
	if err := q.Holds(containers); err != nil {
		return launch.Verdict{Status: failure, Detail: err.Error(), Remedy: "Ask for less memory or fewer cores, or use a larger queue"}
	}
	return launch.Verdict{Status: launch.Passed, Detail: fmt.Sprintf("%q holds a driver of %s and an executor of %s", q.Name, containers.Driver, containers.Executor)}
}
