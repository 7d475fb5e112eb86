package dnstest

import (
	"context"
	"net"
	"os"
	"testing"

	"github.com/slipway/slipway/dnsguard"
)

// NewGuard returns a guard that asks only the server at addr, whatever the
// system's files say.
func NewGuard(addr string, cfg dnsguard.Config) (_ *dnsguard.Guard, err error) {
	cfg.Resolver, err = dnsguard.NewStub(dnsguard.StubConfig{Servers: []string{addr}, ResolvConf: os.DevNull, Hosts: os.DevNull})
	if err != nil {
		return nil, err
	}
	return dnsguard.New(cfg)
}

// Guard is NewGuard for a test. The guard stops with it.
func (s *Server) Guard(tb testing.TB, cfg dnsguard.Config) *dnsguard.Guard {
	tb.Helper()
	guard, err := NewGuard(s.Addr(), cfg)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { guard.Close() })
	return guard
}

// GoResolver returns Go's own resolver, made to ask only the server at addr. It
// still follows the system's search list, so give it names that end in a dot.
func GoResolver(addr string) *net.Resolver {
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, addr)
	}}
}
