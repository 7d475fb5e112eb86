//go:build unix

package main

import (
	"context"
	"crypto/tls"
	"database/sql"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/slipway/slipway/dnsguard"
	"github.com/slipway/slipway/internal/rig/certtest"
	"github.com/slipway/slipway/internal/rig/chtest"
	"github.com/slipway/slipway/internal/rig/webtest"
)

// A pooled is a kind of client with a connection pool. Its open returns a
// function that makes one request to name and says whether the old host took it.
// Without a guard it uses resolver.
type pooled struct {
	kind string
	open func(name string, guard *dnsguard.Guard, resolver *net.Resolver) (request func() (old bool, err error), closer func())
}

// startPooled starts the servers of each kind of client on both hosts.
func startPooled(ctx context.Context) (clients []pooled, stop func(), err error) {
	var stops []func()
	stop = func() {
		for _, s := range stops {
			s()
		}
	}
	serverTLS, clientTLS := certtest.For("move.slipway.test")
	clientTLS.ServerName = "move.slipway.test"
	for kind, secure := range map[string]*tls.Config{"HTTP/1.1": nil, "HTTP/2 over TLS": serverTLS} {
		site, err := webtest.Start(2, secure, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		if err != nil {
			return nil, stop, err
		}
		stops = append(stops, func() { site.Close() })
		scheme := map[bool]string{true: "https", false: "http"}[secure != nil]
		clients = append(clients, httpClient(kind, scheme, site.Port, clientTLS))
	}

	engine, stopEngine, err := startEngine(ctx)
	if err != nil {
		return nil, stop, err
	}
	stops = append(stops, stopEngine)
	site, relays, err := front(engine, 2)
	if err != nil {
		return nil, stop, err
	}
	stops = append(stops, relays[0].Close, relays[1].Close)
	return append(clients, sqlClient(site)), stop, nil
}

func httpClient(kind, scheme string, port uint16, secure *tls.Config) pooled {
	return pooled{kind, func(name string, guard *dnsguard.Guard, resolver *net.Resolver) (func() (bool, error), func()) {
		base := &http.Transport{TLSClientConfig: secure.Clone(), ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 8}
		client := &http.Client{Transport: base}
		if guard != nil {
			client.Transport = guard.Transport(base)
		} else {
			base.DialContext = (&net.Dialer{Resolver: resolver}).DialContext
		}
		return func() (bool, error) {
			resp, err := client.Post(fmt.Sprintf("%s://%s:%d", scheme, name, port), "", io.MultiReader(strings.NewReader("a body that cannot be sent twice")))
			if err != nil {
				return false, err
			}
			return resp.Header.Get("Served-By") == oldHost.String(), resp.Body.Close()
		}, client.CloseIdleConnections
	}}
}

func sqlClient(site *chtest.Site) pooled {
	return pooled{"database/sql on ClickHouse", func(name string, guard *dnsguard.Guard, resolver *net.Resolver) (func() (bool, error), func()) {
		dial := (&net.Dialer{Resolver: resolver}).DialContext
		if guard != nil {
			dial = guard.DialContext
		}
		var writes atomic.Int64 // to the old host
		connector := clickhouse.Connector(&clickhouse.Options{
			Addr: []string{fmt.Sprintf("%s:%d", name, site.Port)},
			DialContext: func(ctx context.Context, addr string) (net.Conn, error) {
				conn, err := dial(ctx, "tcp", addr)
				if err == nil && conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap() == oldHost {
					conn = countedConn{conn, &writes}
				}
				return conn, err
			},
		})
		if guard != nil {
			connector = guard.Connector(connector)
		}
		db := sql.OpenDB(connector)
		db.SetMaxIdleConns(8)
		// A request that overlaps one on the old host counts too, which errs on
		// the side of a longer lag.
		return func() (bool, error) {
			before := writes.Load()
			_, err := db.Exec("SELECT 1")
			return writes.Load() != before, err
		}, func() { db.Close() }
	}}
}

type countedConn struct {
	net.Conn
	writes *atomic.Int64
}

func (c countedConn) Write(p []byte) (int, error) {
	c.writes.Add(1)
	return c.Conn.Write(p)
}
