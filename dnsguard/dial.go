package dnsguard

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"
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
// An IP address, or a network other than TCP, goes straight to [Config.Dial].
func (g *Guard) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := g.dial(ctx, g.cfg.Dial, network, address)
	if c, ok := conn.(*Conn); ok {
		joinSession(ctx, c)
	}
	return conn, err
}

func (g *Guard) dial(ctx context.Context, dial dialFunc, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if _, isIP := literal(host); isIP || err != nil || host == "" || !strings.HasPrefix(network, "tcp") {
		return dial(ctx, network, address)
	}
	n, err := g.pin(host)
	if err != nil {
		return nil, &net.OpError{Op: "dial", Net: network, Err: err}
	}
	defer n.unpin()

	start := time.Now()
	r := &race{name: n, dial: dial, network: network, port: port}
	conn, err := r.run(ctx)
	g.metrics.dialed(ctx, time.Since(start), err)
	if err != nil {
		return nil, err
	}
	return conn, nil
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
			n.fail(addr.Addr())
		}
		return nil, err
	}
	n.await(ctx) // without an answer the address would count as gone
	return n.track(conn, addr.Addr()), nil
}

// track adopts a new connection to addr.
func (n *name) track(socket net.Conn, addr netip.Addr) *Conn {
	c := &Conn{socket: socket, name: n, addr: addr}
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
