package cluster

import (
	"context"
	"errors"
	"fmt"

	"github.com/slipway/slipway/sink/internal/native"
	"github.com/slipway/slipway/sink/internal/table"
)

var errRestarted = errors.New("the server restarted during the insert, and may have kept its token without its rows")

// audit looks for the rows of a block whose retry a restarted server has
// acknowledged. It returns those that are certainly absent, and the rest.
func audit(ctx context.Context, conn *conn, block *native.Block, since table.Reading) (absent, present []int, err error) {
	ctx, source, err := attach(ctx, block)
	if err != nil {
		return nil, nil, err
	}
	sql, possible := conn.table.AuditSQL(source, rowNumber, block.Schema().Names, since)
	if !possible {
		return nil, nil, errRestarted
	}
	results, err := conn.query(ctx, sql)
	if err != nil {
		return nil, nil, fmt.Errorf("look for the rows after a restart of the server, which needs GRANT SELECT ON %s and on system.mutations: %w", conn.table.Name, err)
	}
	partitions, err := partitionsOf(results, block)
	var lacking, whole [][]int
	for i, rows := range partitions {
		// A partition's rows are one part, which is there or is not.
		switch missing, proven := results[i][1], results[i][2] == "1"; {
		case missing == "0" || !proven && missing != fmt.Sprint(len(rows)): // the rest were changed since
			whole = append(whole, rows)
		case proven && lacking == nil: // only one commit can have been under way
			lacking = append(lacking, rows)
		default:
			return nil, nil, errRestarted
		}
	}
	return merged(lacking), merged(whole), err
}
