package dnsguard_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"

	"github.com/slipway/slipway/dnsguard"
)

func ExampleGuard_Transport() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") }))
	defer server.Close()
	addr := server.Listener.Addr().(*net.TCPAddr).AddrPort()

	// A program would leave Config empty, and so use the system's DNS.
	guard, err := dnsguard.New(dnsguard.Config{Resolver: dnsguard.Static{"api.internal": {addr.Addr()}}})
	if err != nil {
		panic(err)
	}
	defer guard.Close()
	client := &http.Client{Transport: guard.Transport(&http.Transport{})}

	resp, err := client.Get(fmt.Sprintf("http://api.internal:%d/", addr.Port()))
	if err != nil {
		panic(err)
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	name := guard.Snapshot()[0]
	fmt.Printf("%s from %s, over %d connection\n", body, name.Host, name.Addrs[0].Conns)
	// Output: hello from api.internal, over 1 connection
}

func ExampleGuard_Watch() {
	guard, err := dnsguard.New(dnsguard.Config{Resolver: dnsguard.Static{
		"db.internal": {netip.MustParseAddr("192.0.2.2"), netip.MustParseAddr("192.0.2.1")},
	}})
	if err != nil {
		panic(err)
	}
	defer guard.Close()

	for change := range guard.Watch(context.Background(), "db.internal") {
		fmt.Println("now", change.Addrs, "without", change.Removed)
		break // a service would go on until its context ends
	}
	// Output: now [192.0.2.1 192.0.2.2] without []
}

// A pool of your own tells the Guard when a connection is busy.
func ExampleConn_Acquire() {
	var (
		guard *dnsguard.Guard
		idle  = make(chan net.Conn, 8)
	)
	get := func(ctx context.Context) (net.Conn, error) {
		for {
			select {
			case conn := <-idle:
				if dnsguard.ConnOf(conn).Acquire() {
					return conn, nil
				}
				conn.Close()
			default:
				conn, err := guard.DialContext(ctx, "tcp", "cache.internal:6379")
				dnsguard.ConnOf(conn).Acquire()
				return conn, err
			}
		}
	}
	put := func(conn net.Conn) {
		if dnsguard.ConnOf(conn).Release() {
			select {
			case idle <- conn:
				return
			default:
			}
		}
		conn.Close()
	}
	_, _ = get, put
}
