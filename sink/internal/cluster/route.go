package cluster

import (
	"context"
	"slices"
)

// router is the part of a Cluster that gives deliveries their turn and node.
// It is guarded by the cluster's lock.
type router struct {
	free    int         // attempts that may still start
	waiting []*delivery // in order of arrival
	turn    int         // for spreading

	log      string // where new batches go, until it has no node up
	quorum   bool
	switches int64

	// holds counts, for each log, the deliveries that new ones must wait for:
	// those in doubt, whose tokens new parts would push out of the window, and
	// those that found the server overloaded.
	holds map[string]int
}

type grant struct {
	node *node
	err  error
}

// acquire waits for a node and a turn, which release gives back. It fails at
// once if the delivery has no node that is up or being checked.
func (c *Cluster) acquire(ctx context.Context, d *delivery) (*node, error) {
	c.mu.Lock()
	c.waiting = append(c.waiting, d)
	c.assignLocked()
	c.mu.Unlock()
	select {
	case g := <-d.granted:
		return g.node, g.err
	case <-ctx.Done():
	}

	c.mu.Lock()
	c.waiting = slices.DeleteFunc(c.waiting, func(w *delivery) bool { return w == d })
	c.mu.Unlock()
	select {
	case g := <-d.granted:
		if g.node != nil {
			c.release(g.node, d)
		}
	default:
	}
	return nil, context.Cause(ctx)
}

func (c *Cluster) release(n *node, d *delivery) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.free++
	delete(n.attempts, d)
	c.assignLocked()
}

// hold makes new batches for a log wait until the delivery has ended. An empty
// log ends the hold.
func (c *Cluster) hold(d *delivery, log string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if log != "" {
		c.holds[log]++
	}
	if c.holds[d.holding]--; c.holds[d.holding] <= 0 {
		delete(c.holds, d.holding)
	}
	d.holding = log
	c.assignLocked()
}

// assignLocked serves every waiting delivery that can be served, and lets go of
// the nodes that have left DNS and are no longer needed.
func (c *Cluster) assignLocked() {
	c.waiting = slices.DeleteFunc(c.waiting, func(d *delivery) bool {
		n, undecided := c.pickLocked(d)
		switch {
		case n == nil && !undecided:
			d.changed = c.changed
			d.granted <- grant{err: c.whyNoNodeLocked(d.pinned)}
			return true
		case n == nil || c.free == 0 || d.holding == "" && c.holds[n.log] > 0:
			return false
		}
		c.free--
		c.turn++
		d.log, n.attempts[d] = n.log, struct{}{}
		d.granted <- grant{node: n}
		return true
	})
	c.nodes = slices.DeleteFunc(c.nodes, func(n *node) bool {
		unneeded := n.gone && len(n.attempts) == 0 && (c.holds[n.log] == 0 || len(c.upLocked(n.log, false)) > 0)
		if unneeded {
			n.stop()
		}
		return unneeded
	})
}

// pickLocked chooses a node for d. Without one, it reports whether a check that
// is under way may yet give one.
func (c *Cluster) pickLocked(d *delivery) (_ *node, undecided bool) {
	undecided = slices.ContainsFunc(c.nodes, func(n *node) bool {
		return n.state == Checking && (d.pinned == "" && !n.gone || d.pinned != "" && (n.log == "" || n.log == d.pinned))
	})
	var up []*node
	if d.pinned != "" {
		if up = c.upLocked(d.pinned, false); len(up) == 0 {
			up = c.upLocked(d.pinned, true)
		}
	} else if up = c.upLocked(c.log, false); len(up) == 0 && !undecided {
		if i := slices.IndexFunc(c.nodes, func(n *node) bool { return n.state == Up && !n.gone }); i >= 0 {
			c.switchLocked(c.nodes[i])
			up = c.upLocked(c.log, false)
		}
	}
	switch {
	case len(up) == 0:
		return nil, undecided
	case c.cfg.DSN.spreads():
		return up[c.turn%len(up)], false
	}
	return up[0], false
}

func (c *Cluster) upLocked(log string, gone bool) []*node {
	var up []*node
	for _, n := range c.nodes {
		if n.state == Up && n.log == log && n.gone == gone {
			up = append(up, n)
		}
	}
	return up
}

func (c *Cluster) switchLocked(to *node) {
	if c.log != "" {
		c.switches++
		c.metrics.switched()
		c.cfg.Logger.Warn("new rows go to a node with another deduplication log", "node", to.String())
	}
	c.log, c.quorum = to.log, to.quorum
}
