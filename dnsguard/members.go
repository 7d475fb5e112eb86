package dnsguard

import (
	"cmp"
	"math"
	"net/netip"
	"slices"
	"time"
)

// members decides which of the addresses that a name has had are still usable.
type members struct {
	cfg    *Config
	list   []*member // the last answer in its order, then the rest, latest first
	byAddr map[netip.Addr]*member

	// clock runs only while an answer is within its TTL, so neither an outage
	// nor a rest counts towards a hold.
	clock     time.Duration
	updatedAt time.Time
	ttl       time.Duration

	vanished bool // the last answer was empty
	rotation rotation
}

type member struct {
	addr     netip.Addr
	standing standing
	absentAt time.Duration // by members.clock
	seenAt   time.Time
	failedAt time.Time
	slowAt   time.Time // when it last lost a race in spite of a head start
}

type standing int

const (
	inDNS standing = iota
	held
	retired // remembered only to recognize its return
)

const (
	failureMemory = 30 * time.Second
	maxAbsent     = 1024 // held and retired addresses of one name
)

func (m *member) failing(now time.Time) bool { return now.Sub(m.failedAt) < failureMemory }

// update applies an answer.
func (s *members) update(answer Answer, ttl time.Duration, now time.Time) {
	s.clock += min(now.Sub(s.updatedAt), s.ttl)
	s.updatedAt, s.ttl = now, ttl

	var (
		list              []*member
		byAddr            = make(map[netip.Addr]*member, len(s.list))
		changed, returned bool
	)
	keep := func(m *member) { list, byAddr[m.addr] = append(list, m), m }
	for _, addr := range answer.Addrs {
		if addr = addr.Unmap(); !addr.IsValid() || byAddr[addr] != nil {
			continue
		}
		m := s.byAddr[addr]
		switch {
		case m == nil:
			m, changed = &member{addr: addr}, true
		case m.standing != inDNS:
			changed, returned = true, true
		}
		m.standing, m.seenAt = inDNS, now
		keep(m)
	}
	given := len(list)

	var absent []*member
	for _, m := range s.list {
		unasked := answer.Partial && (given == 0 || m.addr.Is4() != list[0].addr.Is4())
		switch {
		case byAddr[m.addr] != nil:
		case m.standing == inDNS && unasked && now.Sub(m.seenAt) < s.cfg.MaxStale:
			keep(m)
		case m.standing == inDNS:
			m.standing, m.absentAt, changed = held, s.clock, true
			fallthrough
		default:
			absent = append(absent, m)
		}
	}

	// A name that vanishes and comes back is not rotating.
	s.rotation.observe(s.clock, ttl, s.cfg.MinTTL, given, changed, returned && !s.vanished)
	s.vanished = given == 0
	hold := s.hold(given, len(list)+len(absent))
	for _, m := range absent[:min(len(absent), maxAbsent)] {
		away := s.clock - m.absentAt
		if away >= hold || m.failing(now) {
			m.standing = retired
		}
		if m.standing == held || away < s.rotation.memory() {
			keep(m)
		}
	}
	s.list, s.byAddr = list, byAddr
}

// hold returns how long an absent address stays usable, when the last answer
// gave some of the known addresses.
func (s *members) hold(given, known int) time.Duration {
	switch {
	case given > 0 && !s.rotates():
		return 0
	case given == 0 || s.cfg.Hold != 0:
		return cmp.Or(s.cfg.Hold, defaultHold)
	}
	// An address is missing from n answers in a row with a chance of
	// (1 - given/known)^n. Wait until that is one in a thousand.
	answers := math.Ceil(math.Log(0.001) / math.Log1p(-float64(given)/float64(known)))
	return time.Duration(min(answers, rotationMemory)) * s.rotation.period
}

func (s *members) rotates() bool { return s.rotation.shown(s.clock) }

// fail records a failure of addr, and reports whether that retired it.
func (s *members) fail(addr netip.Addr, now time.Time) bool {
	m := s.byAddr[addr]
	if m == nil {
		return false
	}
	m.failedAt = now
	if m.standing != held {
		return false
	}
	m.standing = retired
	return true
}

func (s *members) succeed(addr netip.Addr) {
	if m := s.byAddr[addr]; m != nil {
		m.failedAt, m.slowAt = time.Time{}, time.Time{}
	}
}

func (s *members) lag(addr netip.Addr, now time.Time) {
	if m := s.byAddr[addr]; m != nil {
		m.slowAt = now
	}
}

func (s *members) isUsable(addr netip.Addr) bool {
	m := s.byAddr[addr]
	return m != nil && m.standing != retired
}

func (s *members) inDNS() []netip.Addr  { return s.upTo(inDNS) }
func (s *members) usable() []netip.Addr { return s.upTo(held) }

func (s *members) upTo(worst standing) []netip.Addr {
	var addrs []netip.Addr
	for _, m := range s.list {
		if m.standing <= worst {
			addrs = append(addrs, m.addr)
		}
	}
	return addrs
}

// dialOrder returns the usable addresses, best first. The families take turns,
// so that a broken one costs a single head start (RFC 8305).
func (s *members) dialOrder(now time.Time) []netip.Addr {
	type rank struct{ trouble, standing, turn int }
	var (
		addrs = s.usable()
		ranks = make(map[netip.Addr]rank, len(addrs))
		turns = map[[2]int]int{}
	)
	for _, addr := range addrs {
		m := s.byAddr[addr]
		r := rank{standing: int(m.standing)}
		if m.failing(now) {
			r.trouble = 2
		} else if now.Sub(m.slowAt) < failureMemory {
			r.trouble = 1
		}
		group := [2]int{r.trouble, addr.BitLen()}
		r.turn = turns[group]
		turns[group]++
		ranks[addr] = r
	}
	slices.SortStableFunc(addrs, func(a, b netip.Addr) int {
		x, y := ranks[a], ranks[b]
		return cmp.Or(x.trouble-y.trouble, x.standing-y.standing, x.turn-y.turn)
	})
	return addrs
}
