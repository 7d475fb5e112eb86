package cluster

import (
	"context"
	"fmt"
	"time"

	"github.com/slipway/slipway/sink/internal/table"
)

// insert sends the payload over conn, if that cannot store it twice. For a retry,
// conn has just been checked.
func (c *Cluster) insert(ctx context.Context, d *delivery, conn *conn, p Payload) error {
	retry := d.pinned != ""
	t := conn.table
	if t.Log != d.log && !c.cfg.AtLeastOnce {
		return fmt.Errorf("the address now leads to another deduplication log: %w", table.ErrChanged)
	}
	// The last quarter is for what others insert while the retry is under way.
	if retry && t.Used(d.since, conn.reading) > 0.75 {
		return errWindow
	}

	c.inserts.Add(1)
	sent, err := conn.insert(ctx, p.Block, c.settings(conn, p.Token))
	if err != nil && sent && !d.inDoubt && !storedNothing(err, t) {
		d.inDoubt, d.since = true, conn.reading
		if !c.cfg.AtLeastOnce {
			c.mu.Lock()
			d.pinned = t.Log
			c.mu.Unlock()
			c.hold(d, t.Log)
		}
	}
	if err != nil || !retry {
		return err
	}

	// Only now is it certain that the token was held throughout.
	if err := conn.node.check(ctx, conn); err != nil {
		return err
	}
	if conn.table.Log != d.pinned || conn.table.Used(d.since, conn.reading) >= 1 {
		return errWindow
	}
	if conn.table.MayHoldEmptyToken(d.since, conn.reading) {
		d.absent, d.present, err = audit(ctx, conn, p.Block, d.since)
	}
	return err
}

// needsCheck reports whether conn has been idle, or has a reading so old that a
// retry would be refused for inserts that came before its first attempt.
func (c *Cluster) needsCheck(conn *conn) bool {
	if conn.table == nil || time.Since(conn.usedAt) > time.Second || time.Since(conn.reading.At) > checkEvery {
		return true
	}
	parts := c.inserts.Load() - conn.inserts
	if conn.table.Partitioned() {
		parts *= c.partsPerInsert(conn)
	}
	return !c.cfg.AtLeastOnce && parts > conn.table.Window()/8
}

func (c *Cluster) partsPerInsert(conn *conn) int64 {
	// A view that met a lower limit would fail after its table has committed.
	if c.cfg.AtLeastOnce || conn.table.HasViews {
		return conn.table.PartitionLimit()
	}
	// The inserts in flight together fill at most half a window.
	return min(conn.table.PartitionLimit(), max(conn.table.Window()/int64(2*c.cfg.Concurrency), 1))
}

func (c *Cluster) settings(conn *conn, token string) map[string]any {
	s := conn.table.Settings(token)
	// An attempt that was given up must not commit long afterwards, when its
	// retry's token has left the window.
	s["max_execution_time"] = int(c.cfg.DSN.options.ReadTimeout.Seconds()) + 1
	if !c.cfg.AtLeastOnce {
		s["max_partitions_per_insert_block"] = c.partsPerInsert(conn)
		s["throw_on_max_partitions_per_insert_block"] = 1
	}
	if c.wantsQuorum(conn) {
		s["insert_quorum"] = "auto"
	}
	return s
}

// wantsQuorum lets a DSN turn the default off, with insert_quorum=0.
func (c *Cluster) wantsQuorum(conn *conn) bool {
	_, chosen := c.cfg.DSN.options.Settings["insert_quorum"]
	return !chosen && conn.table.WantsQuorum(conn.reading)
}
