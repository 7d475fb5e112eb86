// Package catalog tells whether a lake table loads, what that costs, and how
// fragmented the table is, without a JVM.
//
// It holds the interfaces, the figures, and a [Cache] and a [Failover] that go
// around any [Catalog]. The work is done below it:
//
//   - auto opens the right adapter for a path or for a job's settings;
//   - hive, rest, glue and warehouse find tables by name;
//   - iceberggo adapts the catalogs of iceberg-go, and scans rows with it;
//   - iceberg, hudi and delta each read a format;
//   - storage reads local files, and storage/s3 and storage/hdfs remote ones;
//   - catalogtest is the suite that every adapter passes.
//
// # Promises
//
//   - It only reads.
//   - Every call obeys its context.
//   - An answer describes one snapshot, and names it.
//   - A table feature that would make the figures wrong is an error that names
//     the feature.
package catalog
