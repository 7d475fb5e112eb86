package dnsguard

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
)

// Behind MaxConnsPerHost, requests queue inside a pool. One that is replaced would
// go on serving its queue over retired connections, so a request that is still
// waiting is cancelled there, and starts again in the new pool.

var errRequeued = errors.New("the request has moved to another pool")

// A place settles, once, whether a request stays in its pool or leaves.
type place struct{ atomic.Int32 }

func (p *place) stay() bool  { return p.CompareAndSwap(0, +1) || p.Load() > 0 }
func (p *place) leave() bool { return p.CompareAndSwap(0, -1) }

// queuedTrip is p.RoundTrip, but returns errRequeued, with the request untouched,
// if p is replaced before it has given the request a connection. The caller
// calls end when the attempt is over.
func (p *hostPool) queuedTrip(req *http.Request) (_ *http.Response, end func(), err error) {
	if p.MaxConnsPerHost == 0 {
		resp, err := p.RoundTrip(req)
		return resp, func() {}, err
	}
	var at place
	ctx, cancel := context.WithCancel(req.Context())
	defer context.AfterFunc(p.replaced, func() {
		if at.leave() {
			cancel()
		}
	})()
	attempt := req.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		// A connection may arrive together with the cancellation. HTTP/2 then
		// sends nothing, but HTTP/1.1 would.
		if !at.stay() {
			if cancel(); !p.multiplexes(info.Conn) {
				info.Conn.Close()
			}
		}
	}}))
	if req.Body != nil && req.Body != http.NoBody {
		attempt.Body = queuedBody{req.Body, &at}
	}

	resp, err := p.RoundTrip(attempt)
	if !at.stay() {
		return nil, cancel, errRequeued
	}
	if err == nil {
		resp.Request = req
	}
	return resp, cancel, err
}

func (p *hostPool) multiplexes(conn net.Conn) bool {
	if secure, ok := conn.(*tls.Conn); ok {
		return secure.ConnectionState().NegotiatedProtocol == "h2"
	}
	return p.Protocols != nil && p.Protocols.UnencryptedHTTP2() && !p.Protocols.HTTP1()
}

// A queuedBody keeps a request's body from the pool that the request has left.
type queuedBody struct {
	io.ReadCloser
	at *place
}

func (b queuedBody) Read(p []byte) (int, error) {
	if !b.at.stay() {
		return 0, errRequeued
	}
	return b.ReadCloser.Read(p)
}

func (b queuedBody) Close() error {
	if !b.at.stay() {
		return nil
	}
	return b.ReadCloser.Close()
}
