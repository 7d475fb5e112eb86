// Package checks derives the standard preflight checks from a job.
//
// A check fails only for something that the job itself names. What it inherits
// from spark-defaults.conf, and what a driver in the cluster must reach but
// this host need not, only warns.
package checks

import "github.com/slipway/slipway/launch"

// Standard is a [launch.Config.Checks]. It returns:
//
//   - "files": the job's folder, application, jars and files exist, where they
//     are local.
//   - "catalog NAME", for each Iceberg catalog of type hive or rest: one of its
//     servers answers in its own protocol.
func Standard(job launch.Job) []launch.Check {
	return append([]launch.Check{files(job)}, catalogs(job)...)
}

// at prefixes a text with a setting's position, if it has one.
func at(pos launch.Position, text string) string {
	if pos == (launch.Position{}) {
		return text
	}
	return pos.String() + ": " + text
}
