// Package launch parses a Spark job, refuses it if it cannot start, and
// otherwise runs it and reports its phases.
//
// # Promises
//
//   - A parsed job means what it means to spark-submit. A value that only
//     running its script could give is reported as unknown, never guessed.
//   - Preflight refuses a job only for something that it needs, and does so
//     before any JVM starts.
//   - Cancelling [Run.Wait] detaches, and [Run.Kill] ends the job.
//   - Secrets appear in no output or error, and Slipway puts none on a command
//     line.
//
// Package [github.com/slipway/slipway/launch/checks] has the standard
// preflight checks.
package launch
