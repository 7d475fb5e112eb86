// Package advisor says what is wrong with a Spark job before it runs, and fixes
// what it can. After a run, [Diagnose] says why it failed, and [Input.Run] lets the
// rules say where its time went.
//
// # Promises
//
//   - Every finding carries its evidence, and the upstream source of its rule.
//   - An [Error] means that the job will fail or give wrong results. A [Warning]
//     means that a setting does nothing or does harm, or that a run has suffered. [Info]
//     is a suggestion.
//   - A correct job gets no error and no warning.
//   - A rule that lacks its input says that it did not run.
//   - A version that is newer than the rules know is never an error by itself.
package advisor
