// Package slipway is the root of an SDK for services that run Spark on a data
// lake and write to ClickHouse. It holds no code. Each of its packages stands
// on its own:
//
//   - [github.com/slipway/slipway/advisor] says what is wrong with a job
//     before it runs, why a run failed, and where its time went.
//   - [github.com/slipway/slipway/launch] parses a job, refuses it if it
//     cannot start, and otherwise runs and watches it. Below it, compaction keeps
//     tables' files large.
//   - [github.com/slipway/slipway/catalog] loads a table and reports its
//     health, without a JVM.
//   - [github.com/slipway/slipway/sink] writes rows to ClickHouse exactly
//     once, through failovers.
//   - [github.com/slipway/slipway/dnsguard] makes connections follow DNS.
//
// The programs in examples/pipeline and examples/scheduler use all five.
package slipway
