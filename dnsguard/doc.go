// Package dnsguard makes connections follow DNS.
//
// When a name moves from a primary to a standby, a pool keeps its connections
// to the primary for as long as they work. A [Guard] dials for the pool, keeps
// resolving the name, and retires the connections whose address has left DNS.
//
// # Connecting a pool
//
// Use [Guard.Transport] for net/http and [Guard.Connector] for database/sql. Any
// other pool dials with [Guard.DialContext] and says when a connection is busy
// with [Conn.Acquire] and [Conn.Release].
//
// # Promises
//
//   - An answer is cached for its TTL.
//   - When an address leaves DNS its connections are retired: at once, or after
//     a hold if the name has vanished or is known to rotate its answers.
//   - A request in flight gets time to finish.
//   - A DNS outage retires nothing.
package dnsguard
