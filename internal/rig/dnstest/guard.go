package dnstest

import (
	"os"
	"testing"

	"github.com/slipway/slipway/dnsguard"
)

// Guard returns a guard that asks only this server, and stops with the test.
func (s *Server) Guard(tb testing.TB, cfg dnsguard.Config) *dnsguard.Guard {
	tb.Helper()
	var err error
	cfg.Resolver, err = dnsguard.NewStub(dnsguard.StubConfig{Servers: []string{s.Addr()}, ResolvConf: os.DevNull, Hosts: os.DevNull})
	if err != nil {
		tb.Fatal(err)
	}
	guard, err := dnsguard.New(cfg)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { guard.Close() })
	return guard
}
