package dnsguard

import (
	"net"
	"time"
)

// quiet is how long a connection outside any pool must be silent to count as idle.
const quiet = time.Second

// ConnOf returns the Conn under c, looking through TLS and any other wrapper
// that has a NetConn method. It returns nil if a Guard does not follow c, as
// when it was dialled by IP address. Acquire, Release and Retired accept nil.
func ConnOf(c net.Conn) *Conn {
	for {
		switch conn := c.(type) {
		case *Conn:
			return conn
		case interface{ NetConn() net.Conn }:
			c = conn.NetConn()
		default:
			return nil
		}
	}
}

// Acquire marks the Conn as busy until the matching Release. Every use needs it,
// the first after the dial too. If it reports
// false the Conn is retired or closed and was not marked: the pool should
// discard it and take another. A multiplexed Conn may be acquired many times.
func (c *Conn) Acquire() bool {
	if c == nil {
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pooled = true
	if c.retired || c.closed {
		return false
	}
	c.users++
	return true
}

// Release ends a use that began with Acquire. It reports whether the pool should
// keep the Conn. A retired one is closed with its last Release.
func (c *Conn) Release() bool {
	if c == nil {
		return true
	}
	c.mu.Lock()
	c.pooled = true
	c.users = max(c.users-1, 0)
	keep := !c.retired && !c.closed
	c.cutAndUnlockIf(c.retired && c.users == 0)
	return keep
}

// Retired reports whether the Conn's address has been retired. It stays so if
// the address comes back.
func (c *Conn) Retired() bool {
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.retired
}

// adopt marks a new Conn as busy even if it is already retired, for an
// integration that is about to use it. onRetire, if set, is called once, under
// locks: it must not block or call back.
func (c *Conn) adopt(onRetire func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pooled, c.onRetire = true, onRetire
	c.users++
	if c.retired && onRetire != nil {
		onRetire()
	}
}

// retire starts the Conn's drain. The caller holds name.mu, which closing
// needs, so all closing happens on the timer.
func (c *Conn) retire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.retired || c.closed {
		return
	}
	c.retired = true
	c.name.guard.metrics.retire()
	if c.onRetire != nil {
		c.onRetire()
	}

	deadline := time.Now().Add(c.name.guard.cfg.Drain)
	var (
		looked   bool
		activity uint64
	)
	c.timer = time.AfterFunc(0, func() {
		c.mu.Lock()
		idle := c.users == 0
		if !c.pooled {
			last := activity
			activity = c.activity.Load()
			idle = looked && activity == last && c.calls.Load() == 0 && !c.awaiting.Load() && !hasUnread(c.socket)
			looked = true
		}
		left := time.Until(deadline)
		if !c.closed {
			c.timer.Reset(min(quiet, left))
		}
		c.cutAndUnlockIf(idle || left <= 0)
	})
}

func (c *Conn) cutAndUnlockIf(cut bool) {
	if cut = cut && c.markClosedLocked(); cut {
		c.cut = true
	}
	c.mu.Unlock()
	if cut {
		_ = c.finishClose()
	}
}
