package dnsguard

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"syscall"
	"time"
)

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// DialContext connects to address as [net.Dialer.DialContext] does, and
// returns a [*Conn] that follows DNS.
//
// It races the name's addresses, each with a head start of 250 ms, and tries
// those that failed lately last. When they fail or hang it resolves the name
// again, at most once in [Config.MinTTL], and new addresses join the race.
//
// An IP address, or a network such as "unix", goes straight to [Config.Dial]. For
// UDP the name is resolved, but the socket is not followed.
func (g *Guard) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := g.dial(ctx, g.cfg.Dial, network, address)
	if c, ok := conn.(*Conn); ok {
		joinSession(ctx, c)
	}
	return conn, err
}

var ipNetworks = []string{"tcp", "tcp4", "tcp6", "udp", "udp4", "udp6"}

func (g *Guard) dial(ctx context.Context, dial dialFunc, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if _, isIP := literal(host); isIP || err != nil || host == "" || !slices.Contains(ipNetworks, network) {
		return dial(ctx, network, address)
	}
	number, err := net.DefaultResolver.LookupPort(ctx, network, port)
	if err != nil { // no address is to blame for it
		return nil, &net.OpError{Op: "dial", Net: network, Err: err}
	}
	n, err := g.pin(host)
	if err != nil {
		return nil, &net.OpError{Op: "dial", Net: network, Err: err}
	}
	defer n.unpin()

	start := time.Now()
	r := &race{name: n, dial: dial, network: network, port: uint16(number)}
	conn, err := r.run(ctx)
	g.metrics.dialed(ctx, time.Since(start), err)
	return conn, err
}

// DialAddr connects over TCP to one address of host. It is for a pool that
// chooses among the addresses from [Guard.Watch] itself. The connection follows
// DNS like one from DialContext, and a failure has the effect of
// [Guard.ReportFailure].
func (g *Guard) DialAddr(ctx context.Context, host string, addr netip.AddrPort) (net.Conn, error) {
	if _, isIP := literal(host); isIP {
		return g.cfg.Dial(ctx, "tcp", addr.String())
	}
	n, err := g.pin(host)
	if err != nil {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: err}
	}
	defer n.unpin()

	start := time.Now()
	conn, err := g.cfg.Dial(ctx, "tcp", addr.String())
	g.metrics.dialed(ctx, time.Since(start), err)
	if err != nil {
		if !errors.Is(ctx.Err(), context.Canceled) {
			n.dialFailed(addr, err)
		}
		return nil, err
	}
	n.await(ctx) // without an answer the address would count as gone
	return n.track(conn, addr), nil
}

// dialFailed blames an address, unless it has only refused one port while it
// serves another.
func (n *name) dialFailed(to netip.AddrPort, err error) {
	n.mu.Lock()
	serves := false
	for c := range n.conns {
		serves = serves || c.addr == to.Addr() && c.port != to.Port()
	}
	if serves = serves && errors.Is(err, syscall.ECONNREFUSED); serves {
		n.hurryLocked(time.Now())
	}
	n.mu.Unlock()
	if !serves {
		n.fail(to.Addr())
	}
}

// track adopts a new connection to addr.
func (n *name) track(socket net.Conn, to netip.AddrPort) *Conn {
	addr := to.Addr()
	c := &Conn{socket: socket, name: n, addr: addr, port: to.Port()}
	n.guard.metrics.opened()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.pins++
	n.conns[c] = struct{}{}
	n.members.succeed(addr)
	if n.answer != nil && !n.members.isUsable(addr) { // it left during the dial
		c.retire()
	}
	return c
}

func (n *name) forget(c *Conn) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.conns, c)
	n.unpinLocked()
}
