package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/slipway/slipway/sink/internal/native"
)

// A Payload is a block and the token that every attempt sends with it.
type Payload struct {
	Block *native.Block
	Token string

	// Whole forbids storing it in pieces, under other tokens.
	Whole bool
}

// A Loss is rows of a payload that were not acknowledged.
type Loss struct {
	Rows    []int // their numbers, ascending
	InDoubt bool  // some or all may be stored nonetheless
	Err     error
}

var errScattered = errors.New("the block spans too many partitions")

// maxHalvings bounds the inserts that are spent on finding a block's bad rows.
const maxHalvings = 128

// Store delivers a payload, and returns what it could not.
//
// It calls payload only once it has a node or has found none, so that a batch
// can go on growing while it waits for its turn.
func (c *Cluster) Store(ctx context.Context, payload func() Payload) []Loss {
	halvings := maxHalvings
	return c.store(ctx, payload, &halvings)
}

// store cuts a block up only if the server has certainly stored none of it: by
// partition if it spans too many, and in halves to find the rows that a
// constraint or a conversion refuses.
func (c *Cluster) store(ctx context.Context, payload func() Payload, halvings *int) []Loss {
	var (
		d      = newDelivery()
		p      Payload
		groups [][]int
	)
	err := c.retry(ctx, d, sync.OnceFunc(func() { p = payload() }), func(ctx context.Context, conn *conn) (err error) {
		// One shard may refuse a block that another has stored, so ask beforehand.
		if limit := c.partsPerInsert(conn); conn.table.HasShards() && conn.table.Partitioned() && !d.inDoubt && int64(p.Block.Rows()) > limit {
			if groups, err = c.regroup(ctx, conn, p.Block); err != nil {
				return err
			}
			if len(groups) > 1 {
				return errScattered
			}
		}
		return c.insert(ctx, d, conn, p)
	})
	if err == nil && len(d.absent) == 0 {
		return nil
	}
	if err == nil {
		groups = [][]int{d.absent, d.present}
		piece := Payload{Block: p.Block.Split(groups)[0], Token: p.Token + ".again", Whole: p.Whole}
		return c.storePiece(ctx, piece, d.absent, halvings)
	}
	all := make([]int, p.Block.Rows())
	for i := range all {
		all[i] = i
	}

	switch class := classify(err); {
	case d.inDoubt:
	case p.Whole && class == tooScattered:
		groups, err = nil, fmt.Errorf("a keyed batch is never cut, so give it fewer partitions: %w", err)
	case p.Whole:
	case class == tooScattered && len(groups) < 2:
		if groupErr := c.retry(ctx, newDelivery(), func() {}, func(ctx context.Context, conn *conn) (err error) {
			groups, err = c.regroup(ctx, conn, p.Block)
			return err
		}); groupErr != nil {
			err = fmt.Errorf("%w; and grouping the rows by partition: %w", err, groupErr)
		}
	case class == badData && len(all) > 1 && *halvings > 0:
		*halvings--
		groups = [][]int{all[:len(all)/2], all[len(all)/2:]}
	}
	if len(groups) < 2 {
		return []Loss{{all, d.inDoubt, err}}
	}

	var losses []Loss
	for i, block := range p.Block.Split(groups) {
		piece := Payload{Block: block, Token: fmt.Sprintf("%s.%d", p.Token, i)}
		losses = append(losses, c.storePiece(ctx, piece, groups[i], halvings)...)
	}
	return losses
}

// storePiece stores some rows of a payload, and gives losses their numbers there.
func (c *Cluster) storePiece(ctx context.Context, piece Payload, rows []int, halvings *int) []Loss {
	losses := c.store(ctx, func() Payload { return piece }, halvings)
	for _, loss := range losses {
		for i, row := range loss.Rows {
			loss.Rows[i] = rows[row]
		}
	}
	return losses
}
