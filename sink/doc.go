// Package sink writes rows to ClickHouse exactly once, through any failover.
//
// # Promises
//
//   - A row that was acknowledged is stored exactly once. Every other row goes
//     back to the caller, marked [NotWritten] or [Unknown].
//   - [Open] refuses a table on which a retry could duplicate rows, and gives
//     the statement that fixes it. [Config.AtLeastOnce] is an explicit choice.
//   - Stored rows survive the destruction of a node only with a quorum.
//     [Sink.Status] says which guarantee holds.
//   - Times round down to the column's precision, and floats to the nearest.
//     Any other value that does not fit is rejected, never wrapped, cut or zeroed.
//
// # Writing
//
// [Sink.Write] buffers rows and [Sink.Flush] waits for them. [Sink.Send] gives a
// [Receipt] for the rows of one call, and [Sink.SendKeyed] also makes their
// replay after a crash harmless. docs/delivery.md, in this module, says how the
// promises hold through a failover, and where they end.
//
// # Rows
//
// A field goes to the column that its `ch:"name"` tag names, or else to the one
// whose name differs from the field's only in case and underscores. `ch:"-"`
// skips a field. Embedded structs are flattened. A column without a field gets
// its DEFAULT. A row that is a map[string]any names its columns exactly.
//
// Package [github.com/slipway/slipway/sink/arrowrows] writes Arrow record
// batches.
package sink
