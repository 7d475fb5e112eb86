// Package eventlog sums up a Spark application from its event log, without a JVM. Give
// the [Run] to the advisor for findings, or two of them to [Compare].
//
// # Promises
//
//   - It reads the logs of Spark 2.4 to 4.x as a stream. Memory grows with the number of
//     stages and executors, not with the log.
//   - Its counts are those of Spark's History Server.
//   - An unfinished log gives what it holds so far. A damaged one is an error that names
//     the place, never a smaller count.
//   - A Run holds no secret from the application's settings, and no text of a query.
package eventlog
