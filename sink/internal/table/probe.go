package table

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/slipway/slipway/sink/internal/chsql"
)

// A Reading is how far the deduplication logs had moved at one moment.
type Reading struct {
	At       time.Time
	Replicas int // of the least replicated table, or 0

	// positions grow by at least one for each part that anyone inserts.
	positions map[chsql.Name]int64
	shards    []Reading

	revision string
	bootTime int64
	bootID   string
}

// ErrChanged says that a Table no longer describes the node.
var ErrChanged = errors.New("the table has changed")

// Probe checks that the table is still as it was inspected, and is writable.
func (t *Table) Probe(ctx context.Context, query Querier) (Reading, error) {
	reading := Reading{At: time.Now(), positions: map[chsql.Name]int64{}, revision: t.revision}
	fingerprints, progress := make([]string, len(t.objects)), make([]string, len(t.objects))
	var boot, layout string
	facts := []fact{bootFact(&boot)}
	for i, o := range t.objects {
		facts = append(facts, fact{&fingerprints[i], "any(" + fingerprintSQL + ")", "tables", o.name.Match("name")})
		if o.stores() && !o.blind {
			facts = append(facts, o.progress(&progress[i]))
		}
	}
	if t.shards != nil {
		facts = append(facts, layoutFact(&layout, t.shards.cluster))
	}
	if err := read(ctx, query, facts...); err != nil {
		return reading, err
	}

	_, _ = fmt.Sscan(boot, &reading.bootTime, &reading.bootID)
	for i, o := range t.objects {
		if fingerprints[i] != o.fingerprint {
			return reading, ErrChanged
		}
		var position, readOnly, replicas int64
		_, _ = fmt.Sscan(progress[i], &position, &readOnly, &replicas) // only replicas have all three
		reading.positions[o.name] = position
		if !o.replicated() || o.blind {
			continue
		}
		if readOnly != 0 || replicas == 0 { // without Keeper, the server reports no replicas
			return reading, fmt.Errorf("%s: %w", o.name, ErrReadOnly)
		}
		if reading.Replicas == 0 || int(replicas) < reading.Replicas {
			reading.Replicas = int(replicas)
		}
	}
	if t.shards == nil {
		return reading, nil
	}
	if layout != t.shards.layout {
		return reading, ErrChanged
	}
	err := t.shards.probe(ctx, query, &reading)
	return reading, err
}

func (o *object) progress(into *string) fact {
	match := o.name.Match("table")
	switch {
	case o.replicated(): // the log in Keeper, since this replica's parts may lag
		return fact{into, "any(concatWithSeparator(' ', log_max_index, is_readonly OR is_session_expired, total_replicas))", "replicas", match}
	case o.shared(): // numbered within each partition
		return fact{into, "arraySum(n -> n + 1, mapValues(maxMap(map(partition_id, max_block_number))))", "parts", match}
	}
	return fact{into, "max(max_block_number)", "parts", match}
}

// A fact is an aggregate over some rows of a system table.
type fact struct {
	into                     *string
	aggregate, system, where string
}

// read gets facts in one query. That is a union, because a subquery that is meant
// for a shard would be answered by the node that passes it on.
func read(ctx context.Context, query Querier, facts ...fact) error {
	selects := make([]string, len(facts))
	for i, f := range facts {
		selects[i] = fmt.Sprintf("SELECT materialize('%d') AS fact, toString(%s) AS answer FROM system.%s WHERE %s", i, f.aggregate, f.system, f.where)
	}
	rows, err := query(ctx, strings.Join(selects, " UNION ALL "))
	if err == nil && len(rows) != len(facts) {
		return fmt.Errorf("a probe for %d facts has given %d", len(facts), len(rows))
	}
	for _, r := range rows {
		*facts[atoi(r[0])].into = r[1]
	}
	return err
}

// Used returns the largest share of a window that inserts, anyone's, have
// taken between two readings. Below 1, every token stored meanwhile is still held.
func (t *Table) Used(from, to Reading) float64 {
	if from.revision != to.revision {
		return math.Inf(1)
	}
	used := 0.0
	for i, shard := range t.everywhere()[1:] {
		used = max(used, shard.Used(from.shards[i], to.shards[i]))
	}
	for _, o := range t.objects {
		if o.stores() {
			// The position falls when the newest parts are dropped, and then
			// says nothing of what was inserted.
			parts := to.positions[o.name] - from.positions[o.name]
			if parts < 0 {
				return math.Inf(1)
			}
			used = max(used, float64(parts)/float64(o.window), float64(time.Since(from.At))/float64(o.windowTime))
		}
	}
	return used
}
