package relay

import (
	"net/netip"
	"testing"

	"github.com/slipway/slipway/internal/rig/proc"
)

// New starts a relay on a free port of 127.0.0.1. It stops with the test.
func New(tb testing.TB, target string) *Relay {
	tb.Helper()
	port, err := proc.FreePort()
	if err != nil {
		tb.Fatal(err)
	}
	r, err := Start(Config{Listen: netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), port), Target: target})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(r.Close)
	return r
}

// Refusing returns a host:port that refuses connections.
func Refusing(tb testing.TB) string {
	tb.Helper()
	r := New(tb, "")
	r.Refuse()
	return r.Addr().String()
}

// Silent returns a host:port that accepts connections and never answers.
func Silent(tb testing.TB) string {
	tb.Helper()
	r := New(tb, "")
	if err := r.Silence(); err != nil {
		tb.Fatal(err)
	}
	return r.Addr().String()
}
