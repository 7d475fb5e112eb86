package dnsguard

import (
	"context"
	"net/netip"
	"slices"
	"time"
)

// refresh asks the resolver once and applies the outcome.
func (n *name) refresh() {
	g := n.guard
	ctx, cancel := context.WithTimeout(g.ctx, lookupTimeout)
	defer cancel()
	start := time.Now()
	answer, err := g.cfg.Resolver.Resolve(ctx, n.host)
	if g.ctx.Err() != nil {
		return
	}
	if isNotFound(err) { // a resolver that passes on package net's errors
		answer, err = Answer{}, nil
	}
	g.metrics.lookedUp(ctx, time.Since(start), answer, err)

	n.mu.Lock()
	now := time.Now()
	wasFailing, first := n.failure != nil, n.answer == nil
	var change Change
	if err != nil {
		n.failure = lookupError(n.host, "", err)
		n.refreshAt = now.Add(max(n.retry.NextBackOff(), g.cfg.MinTTL))
	} else {
		change = n.acceptLocked(answer, now)
	}
	n.asking, n.endedAt = false, now
	if n.outdated {
		n.hurryLocked(now)
	}
	n.advanceLocked(now)
	n.broadcastLocked()
	n.mu.Unlock()

	switch {
	case first: // its caller hears of it
	case err != nil && !wasFailing:
		g.cfg.Logger.Warn("DNS is failing; keeping the last answer", "host", n.host, "error", err)
	case err == nil && wasFailing:
		g.cfg.Logger.Info("DNS has recovered", "host", n.host)
	}
	if !first {
		n.announce(change)
	}
}

func (n *name) acceptLocked(answer Answer, now time.Time) Change {
	cfg := &n.guard.cfg
	ttl := answer.TTL
	if len(answer.Addrs) == 0 || answer.Partial {
		ttl = min(ttl, doubtfulTTL)
	}
	ttl = min(max(ttl, cfg.MinTTL), cfg.MaxTTL)

	before := n.members.usable()
	n.members.update(answer, ttl, now)
	n.answer = &result{addrs: slices.Clip(n.members.inDNS())}
	if len(n.answer.addrs) == 0 {
		n.answer = &result{err: notFound(n.host)}
	}
	n.failure = nil
	n.retry.Reset()
	n.expires = now.Add(ttl)
	// Not much earlier: a caching server would repeat itself.
	n.refreshAt = n.expires.Add(-min(ttl/5, time.Second))
	return n.retireLocked(before)
}

// retireLocked retires the connections to addresses that were usable before
// and are not now.
func (n *name) retireLocked(before []netip.Addr) Change {
	change := diff(before, n.members.usable())
	if len(change.Removed) > 0 {
		for c := range n.conns {
			if !n.members.isUsable(c.addr) {
				c.retire()
			}
		}
	}
	return change
}

func (n *name) announce(c Change) {
	if len(c.Added)+len(c.Removed) > 0 {
		n.guard.metrics.changes.Add(context.Background(), 1)
		n.guard.cfg.Logger.Info("addresses changed", "host", n.host, "added", c.Added, "removed", c.Removed)
	}
}

// Refresh resolves host again without waiting for its TTL, at most once in
// [Config.MinTTL]. It is for a caller that hears of changes, as from a service
// registry. It does not block, and ignores a name that is not cached.
func (g *Guard) Refresh(host string) {
	if n := g.find(host); n != nil {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.outdated = true // a lookup in flight may have missed the change
		n.hurryLocked(time.Now())
	}
}

// ReportFailure tells the Guard that addr, an address of host, does not work.
// It is for a caller that can tell more than a dial can, such as a pool whose
// health check gets no answer.
//
// As after a failed dial, addr is tried last for a while, host is resolved
// again at most once in [Config.MinTTL], and addr is retired at once if DNS
// does not give it.
func (g *Guard) ReportFailure(host string, addr netip.Addr) {
	if n := g.find(host); n != nil {
		n.fail(addr)
	}
}

func (n *name) fail(addr netip.Addr) {
	n.mu.Lock()
	now := time.Now()
	var change Change
	if before := n.members.usable(); n.members.fail(addr, now) && !n.stopped {
		change = n.retireLocked(before)
		n.broadcastLocked()
	}
	n.hurryLocked(now)
	n.mu.Unlock()
	n.announce(change)
}

// hurryLocked brings the next lookup as close as the rate limit allows. It
// leaves alone the backoff of an outage.
func (n *name) hurryLocked(now time.Time) {
	if soonest := n.askedAt.Add(n.guard.cfg.MinTTL); n.failure == nil && soonest.Before(n.refreshAt) {
		n.refreshAt = soonest
	}
	n.wanted = true
	n.advanceLocked(now)
}
