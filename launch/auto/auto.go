// Package auto wires a launcher to all its adapters. It links them all, with the
// catalog's.
package auto

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/slipway/slipway/launch"
	"github.com/slipway/slipway/launch/checks"
	"github.com/slipway/slipway/launch/kerberos"
	"github.com/slipway/slipway/launch/standalone"
	"github.com/slipway/slipway/launch/yarn"
)

// Config returns the standard checks, logins from each job's own keytab, and
// [Cluster]. Set the other fields as you like.
func Config() launch.Config {
	return launch.Config{Checks: checks.Standard, Login: kerberos.Keytab{}.Login, Cluster: Cluster}
}

// Cluster is a [launch.Config.Cluster] for jobs on YARN, and in cluster mode on a
// standalone master.
func Cluster(job launch.Job) (launch.Cluster, error) {
	switch master := job.Get("spark.master"); {
	case master == "yarn":
		return yarn.New(job, yarn.Config{})
	case strings.HasPrefix(master, "spark://") && job.InCluster():
		return standalone.New(job, standalone.Config{})
	}
	return nil, nil
}

// Queue returns the YARN queue that a resolved job runs in. For another master it is the zero Queue.
func Queue(ctx context.Context, job launch.Job) (launch.Queue, error) {
	if job.Get("spark.master") != "yarn" {
		return launch.Queue{}, nil
	}
	cluster, err := yarn.New(job, yarn.Config{})
	if err != nil {
		return launch.Queue{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	return cluster.Queue(ctx, cmp.Or(job.Get("spark.yarn.queue"), "default"))
}
