// Package slipway is the root of an SDK for services that run Spark on a data
// lake and write to ClickHouse. It holds no code. Each of its packages stands
// on its own:
//
//   - [github.com/slipway/slipway/advisor] says what is wrong with a job
//     before it runs.
//   - [github.com/slipway/slipway/launch] parses a job, refuses it if it
//     cannot start, and otherwise runs and watches it.
//   - [github.com/slipway/slipway/catalog] loads a table and reports its
//     health, without a JVM.
//   - [github.com/slipway/slipway/sink] writes rows to ClickHouse exactly
//     once, through failovers.
//   - [github.com/slipway/slipway/dnsguard] makes connections follow DNS.
//
// The program in examples/pipeline uses all five.
package slipway
