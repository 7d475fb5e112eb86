package dnsguard

import (
	"errors"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// ErrRetired is the cause of errors on a connection that the Guard closed
// because its address left DNS.
var ErrRetired = errors.New("dnsguard: the connection's address has left DNS")

// A Conn is a connection that follows DNS. When its address is retired, the
// Guard closes it as soon as it is idle, and after [Config.Drain] at the latest.
//
// A pool says when a Conn is idle through [Conn.Acquire] and [Conn.Release].
// Otherwise the Guard judges by the traffic: a Conn is idle when nobody is
// reading or writing, no reply is due or unread, and a second has passed in
// silence. That mistakes a long pause inside a transaction for idleness.
type Conn struct {
	socket net.Conn
	name   *name
	addr   netip.Addr
	port   uint16

	calls    atomic.Int32  // Reads and Writes in progress
	activity atomic.Uint64 // Reads and Writes begun
	awaiting atomic.Bool   // the last bytes went out, not in

	mu       sync.Mutex // taken after name.mu
	pooled   bool       // Acquire or Release has been called
	users    int
	retired  bool
	closed   bool
	cut      bool // closed by the guard
	timer    *time.Timer
	onRetire func() // called under mu
}

// Read implements [net.Conn].
func (c *Conn) Read(p []byte) (int, error) {
	c.begin()
	n, err := c.socket.Read(p)
	if n > 0 {
		c.awaiting.Store(false)
	}
	return n, c.end("read", err)
}

// Write implements [net.Conn].
func (c *Conn) Write(p []byte) (int, error) {
	c.begin()
	c.awaiting.Store(true)
	n, err := c.socket.Write(p)
	return n, c.end("write", err)
}

func (c *Conn) begin() {
	c.calls.Add(1)
	c.activity.Add(1)
}

func (c *Conn) end(op string, err error) error {
	c.calls.Add(-1)
	if err == nil {
		return nil
	}
	c.mu.Lock()
	cut := c.cut
	c.mu.Unlock()
	if cut {
		return &net.OpError{Op: op, Net: "tcp", Source: c.LocalAddr(), Addr: c.RemoteAddr(), Err: retiredError{}}
	}
	if _, broken := errors.AsType[syscall.Errno](err); broken { // reset or unreachable, not EOF or a deadline
		c.name.fail(c.addr)
	}
	return err
}

// retiredError is both ErrRetired and net.ErrClosed, which drivers look for.
type retiredError struct{}

func (retiredError) Error() string   { return ErrRetired.Error() }
func (retiredError) Unwrap() []error { return []error{ErrRetired, net.ErrClosed} }

// Close implements [net.Conn].
func (c *Conn) Close() error {
	c.mu.Lock()
	first, cut := c.markClosedLocked(), c.cut
	c.mu.Unlock()
	switch {
	case first:
		return c.finishClose()
	case cut:
		return nil // its owner has done nothing wrong
	}
	return c.socket.Close()
}

func (c *Conn) markClosedLocked() bool {
	if c.closed {
		return false
	}
	c.closed = true
	if c.timer != nil {
		c.timer.Stop()
	}
	c.name.guard.metrics.closed(c.retired)
	return true
}

func (c *Conn) finishClose() error {
	c.name.forget(c)
	return c.socket.Close()
}

// CloseWrite shuts down the writing side, as [net.TCPConn.CloseWrite] does.
func (c *Conn) CloseWrite() error { return closeWrite(c.socket) }

func closeWrite(stream any) error {
	if tcp, ok := stream.(interface{ CloseWrite() error }); ok {
		return tcp.CloseWrite()
	}
	return errors.ErrUnsupported
}

// SyscallConn implements [syscall.Conn], but fails with [ErrRetired] once the
// Conn is retired. Drivers such as clickhouse-go check a pooled connection
// through it, and so drop a retired one between two requests.
func (c *Conn) SyscallConn() (syscall.RawConn, error) {
	if c.Retired() {
		return nil, ErrRetired
	}
	if raw, ok := c.socket.(syscall.Conn); ok {
		return raw.SyscallConn()
	}
	return noRawConn{}, nil
}

// noRawConn stands in for a socket that has no descriptor, as through a tunnel.
// An error would make those drivers drop every such connection.
type noRawConn struct{}

func (noRawConn) Control(func(uintptr)) error    { return errors.ErrUnsupported }
func (noRawConn) Read(func(uintptr) bool) error  { return nil }
func (noRawConn) Write(func(uintptr) bool) error { return errors.ErrUnsupported }

// LocalAddr implements [net.Conn].
func (c *Conn) LocalAddr() net.Addr { return c.socket.LocalAddr() }

// RemoteAddr implements [net.Conn].
func (c *Conn) RemoteAddr() net.Addr { return c.socket.RemoteAddr() }

// SetDeadline implements [net.Conn].
func (c *Conn) SetDeadline(t time.Time) error { return c.socket.SetDeadline(t) }

// SetReadDeadline implements [net.Conn].
func (c *Conn) SetReadDeadline(t time.Time) error { return c.socket.SetReadDeadline(t) }

// SetWriteDeadline implements [net.Conn].
func (c *Conn) SetWriteDeadline(t time.Time) error { return c.socket.SetWriteDeadline(t) }
