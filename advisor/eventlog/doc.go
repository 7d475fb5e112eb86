// Package eventlog sums up a Spark application from its event log, without a JVM. Give
// the [Run] to the advisor for findings, or two of them to [Compare].
//
// # Promises
//
//   - It reads the logs of Spark 2.4 to 4.x as a stream. Memory grows with the number of
//     stages and executors, not with the log.
//   - Its counts are those of Spark's History Server.
//   - A log that ends early gives what it holds, as a run that has not finished. One that
//     is damaged before its end is an error that names the place.
//   - A Run holds no secret from the application's settings.
package eventlog
