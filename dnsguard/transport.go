package dnsguard

import (
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// Transport returns an HTTP transport whose connections follow DNS, for HTTP/1.1
// and HTTP/2. It takes its settings from base, or from [http.DefaultTransport]
// if that is nil, and does not use base itself.
//
// When an address is retired, new requests for its host go over new
// connections, idle ones close, and requests in flight get [Config.Drain] to
// finish. TLS is verified against the URL's host, as always.
//
// Each host has a pool of its own, so base's MaxIdleConns applies to each. Its
// DialContext, if set, replaces [Config.Dial]. A base that dials TLS itself
// would bypass the Guard, and makes every request fail.
func (g *Guard) Transport(base *http.Transport) http.RoundTripper {
	t := &transport{guard: g, dial: g.cfg.Dial, pools: map[string]*hostPool{}}
	if base == nil {
		if base, _ = http.DefaultTransport.(*http.Transport); base == nil { // a program may have wrapped it
			base = &http.Transport{Proxy: http.ProxyFromEnvironment}
		}
	} else if base.DialContext != nil {
		t.dial = base.DialContext
	}
	if base.DialTLSContext != nil || base.DialTLS != nil || base.Dial != nil { //nolint:staticcheck // to refuse them
		t.err = errors.New("dnsguard: the base transport has DialTLSContext, DialTLS or Dial: use DialContext and TLSClientConfig")
	}
	t.template = base.Clone()
	// A custom dialer turns HTTP/2 off, and handlers that were installed in
	// base would put connections in its pool instead of ours.
	if base.TLSNextProto["h2"] != nil {
		t.template.TLSNextProto, t.template.ForceAttemptHTTP2 = nil, true
	}
	return t
}

// transport replaces a host's whole http.Transport when one of its connections
// is retired. net/http has no way to take one connection out of use, and closing
// one behind its back races with the request that is about to use it.
type transport struct {
	guard    *Guard
	template *http.Transport
	dial     dialFunc
	err      error

	mu    sync.Mutex
	pools map[string]*hostPool // those that take new requests
}

// A hostPool lives while it has a request or a connection.
type hostPool struct {
	*http.Transport
	host     string
	replaced context.Context // done once it takes no new requests
	replace  context.CancelFunc

	// Guarded by transport.mu.
	requests int
	conns    map[*poolConn]struct{}
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if t.err != nil {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, t.err
	}
	p := t.enter(strings.ToLower(req.URL.Hostname()))
	resp, end, err := p.queuedTrip(req)
	done := sync.OnceFunc(func() {
		end()
		t.settle(p, func() { p.requests-- })
	})
	if err != nil || resp.Body == http.NoBody {
		if done(); errors.Is(err, errRequeued) {
			return t.RoundTrip(req)
		}
		return resp, err
	}
	if stream, upgraded := resp.Body.(io.ReadWriteCloser); upgraded {
		resp.Body = upgradedBody{stream, done}
	} else {
		resp.Body = body{resp.Body, done}
	}
	return resp, nil
}

// CloseIdleConnections is what [http.Client.CloseIdleConnections] calls.
func (t *transport) CloseIdleConnections() {
	t.mu.Lock()
	pools := slices.Collect(maps.Values(t.pools))
	t.mu.Unlock()
	for _, p := range pools {
		p.CloseIdleConnections()
	}
}

func (t *transport) enter(host string) *hostPool {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := t.pools[host]
	if p == nil {
		p = &hostPool{Transport: t.template.Clone(), host: host, conns: map[*poolConn]struct{}{}}
		p.replaced, p.replace = context.WithCancel(context.Background())
		p.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			return t.connect(ctx, p, network, address)
		}
		t.pools[host] = p
	}
	p.requests++
	return p
}

func (t *transport) connect(ctx context.Context, p *hostPool, network, address string) (net.Conn, error) {
	conn, err := t.guard.dial(ctx, t.dial, network, address)
	if err != nil {
		return nil, err
	}
	c := &poolConn{Conn: conn}
	c.closed = func() { t.update(p, func() { delete(p.conns, c) }) }
	if guarded := ConnOf(conn); guarded != nil {
		guarded.adopt(func() { go t.settle(p, func() { t.dropLocked(p) }) })
	}
	t.settle(p, func() { p.conns[c] = struct{}{} }) // the request may be over by now
	return c, nil
}

func (t *transport) dropLocked(p *hostPool) {
	if t.pools[p.host] == p {
		delete(t.pools, p.host)
		p.replace()
	}
}

// update makes a change to p, and reports whether p still takes new requests.
// If it does not, and its last request is over, update returns its connections.
func (t *transport) update(p *hostPool, change func()) (current bool, unused []*poolConn) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	if p.requests == 0 && len(p.conns) == 0 {
		t.dropLocked(p)
	}
	if current = t.pools[p.host] == p; !current && p.requests == 0 {
		unused = slices.Collect(maps.Keys(p.conns))
		clear(p.conns)
	}
	return current, unused
}

// settle is update, and then closes what a pool that was replaced no longer needs.
func (t *transport) settle(p *hostPool, change func()) {
	current, unused := t.update(p, change)
	if !current {
		p.CloseIdleConnections()
	}
	for _, c := range unused { // HTTP/2 may not see yet that they are idle
		c.Conn.Close()
	}
}
