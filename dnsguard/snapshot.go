package dnsguard

import (
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// A NameState compares what DNS says of a name with where its connections point.
type NameState struct {
	Host string

	// Addrs are the addresses that are in DNS, on hold or connected to, sorted.
	Addrs []AddrState

	// Expires is when the last answer's TTL ends or ended.
	Expires time.Time

	// Err is why the last lookup failed. Addrs is then from the one before.
	Err error

	// Rotates says that the name answers with changing subsets of its addresses.
	Rotates bool
}

// An AddrState is one address of a name. One that is neither InDNS nor Held is
// retired, and has only connections that are draining.
type AddrState struct {
	Addr  netip.Addr
	InDNS bool // the last answer has it
	Held  bool // it is absent, but still in use

	// Failing says that it has failed within the last 30 s.
	Failing bool

	// Conns are its open connections, and Retired those of them that are draining.
	Conns, Retired int
}

// Snapshot returns the state of every cached name, sorted. It does no I/O, and
// does not count as a use of the names.
func (g *Guard) Snapshot() []NameState {
	var states []NameState
	for _, n := range g.names.Range {
		states = append(states, n.(*name).state())
	}
	slices.SortFunc(states, func(a, b NameState) int { return strings.Compare(a.Host, b.Host) })
	return states
}

func (n *name) state() NameState {
	n.mu.Lock()
	defer n.mu.Unlock()
	addrs := map[netip.Addr]AddrState{}
	for _, m := range n.members.list {
		if m.standing != retired {
			addrs[m.addr] = AddrState{Addr: m.addr, InDNS: m.standing == inDNS, Held: m.standing == held, Failing: m.failing(time.Now())}
		}
	}
	for c := range n.conns {
		a := addrs[c.addr]
		a.Addr = c.addr
		a.Conns++
		if c.Retired() {
			a.Retired++
		}
		addrs[c.addr] = a
	}
	return NameState{
		Host: n.host, Expires: n.expires, Err: n.failure, Rotates: n.members.rotates(),
		Addrs: slices.SortedFunc(maps.Values(addrs), func(a, b AddrState) int { return a.Addr.Compare(b.Addr) }),
	}
}
