// Package catalog tells whether a lake table loads, and how fragmented it is,
// without a JVM.
//
// It holds the interfaces and the figures. The work is done below it:
//
//   - auto opens the right adapter for a path or for a job's settings;
//   - hive and warehouse find tables by name;
//   - iceberg reads the format, and scans rows as Arrow batches;
//   - storage reads files.
//
// # Promises
//
//   - It only reads.
//   - Every call obeys its context.
//   - An answer describes one snapshot, and names it.
//   - A table feature that would make the figures wrong is an error that names
//     the feature.
package catalog
