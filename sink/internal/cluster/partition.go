package cluster

import (
	"context"
	"slices"

	"github.com/slipway/slipway/sink/internal/native"
)

// regroup asks the server which rows of a block share a partition, since only it
// can evaluate the key, and packs the partitions into as few groups as fit.
func (c *Cluster) regroup(ctx context.Context, conn *conn, block *native.Block) ([][]int, error) {
	ctx, source, err := attach(ctx, block)
	if err != nil {
		return nil, err
	}
	results, err := conn.query(ctx, conn.table.PartitionSQL(source, rowNumber, block.Schema().Names))
	if err != nil {
		return nil, err
	}
	partitions, err := partitionsOf(results, block)
	var groups [][]int
	for some := range slices.Chunk(partitions, int(c.partsPerInsert(conn))) {
		groups = append(groups, merged(some))
	}
	return groups, err
}

func merged(groups [][]int) []int {
	rows := slices.Concat(groups...)
	slices.Sort(rows)
	return rows
}
