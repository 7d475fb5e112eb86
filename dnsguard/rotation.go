package dnsguard

import "time"

// rotation tells a name that answers with changing subsets of its addresses
// from one that has moved.
//
// An address that comes back is not enough, for a failback looks the same. The
// sign of rotation is that it displaces an answer which lasted only one TTL,
// and it takes two such signs. For answers of one address it takes three, since
// name servers that lag each other can make a single failover flicker. All times are by members.clock.
type rotation struct {
	period   time.Duration // the record's full TTL; a caching server counts it down
	periodAt time.Duration

	changedAt time.Duration
	signs     int
	single    bool // the last sign came with one address
	signAt    time.Duration
}

// In periods: how long an absent address is remembered, and a sign.
const (
	rotationMemory = 100
	signMemory     = 30
)

// observe notes an answer. slack is how late a change may be noticed.
func (r *rotation) observe(clock, ttl, slack time.Duration, given int, changed, returned bool) {
	if ttl >= r.period || clock-r.periodAt > 2*r.period {
		r.period, r.periodAt = ttl, clock
	}
	if returned && clock-r.changedAt <= r.period+slack {
		if !r.recent(clock) {
			r.signs = 0
		}
		r.signs++
		r.signAt, r.single = clock, given == 1
	}
	if changed {
		r.changedAt = clock
	}
}

func (r *rotation) shown(clock time.Duration) bool {
	return (r.signs >= 3 || r.signs == 2 && !r.single) && r.recent(clock)
}

func (r *rotation) recent(clock time.Duration) bool {
	return clock-r.signAt <= signMemory*r.period
}

func (r *rotation) memory() time.Duration { return rotationMemory * r.period }
