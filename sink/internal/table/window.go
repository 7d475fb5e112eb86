package table

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/sink/internal/chsql"
)

// inspectStore reads the deduplication window of a MergeTree, and checks that
// the user may see how far it has moved.
func (t *Table) inspectStore(ctx context.Context, query Querier, o *object) error {
	system := "merge_tree_settings"
	if o.replicated() || o.shared() {
		system = "replicated_merge_tree_settings"
	}
	rows, err := query(ctx, "SELECT name, value FROM system."+system+" WHERE name LIKE '%deduplication_window%'")
	if denied(err) {
		t.needGrant("the user cannot read the default deduplication window", "SELECT ON system."+system)
	} else if err != nil {
		return err
	}
	settings := map[string]string{}
	for _, r := range rows {
		settings[r[0]] = r[1]
	}
	tokens, _ := chsql.Scan(o.engineFull)
	if i := slices.IndexFunc(tokens, func(t chsql.Token) bool { return t.Is("SETTINGS") }); i >= 0 {
		for ; i+2 < len(tokens); i++ {
			if tokens[i].Kind == chsql.Word && tokens[i+1].Is("=") {
				settings[tokens[i].Text] = tokens[i+2].Text
			}
		}
	}
	o.window, o.windowTime = atoi(settings[o.windowSetting()]), math.MaxInt64
	if o.replicated() || o.shared() {
		o.windowTime = time.Duration(min(atoi(settings[windowTimeSetting]), math.MaxInt32)) * time.Second
	}

	system, columns := "parts", "toString(count())"
	if o.replicated() {
		system, columns = "replicas", "concat(zookeeper_name, ':', zookeeper_path)"
	}
	rows, err = query(ctx, "SELECT "+columns+" FROM system."+system+" WHERE "+o.name.Match("table"))
	switch {
	case denied(err):
		t.needGrant("the user cannot see whether a token is still in the window of "+o.name.String(), "SELECT ON system."+system)
		o.blind = true
		return nil
	case err == nil && o.replicated() && len(rows) == 1:
		o.keeperPath = rows[0][0]
	}
	return err
}

const windowTimeSetting = "replicated_deduplication_window_seconds"

func (o *object) windowSetting() string {
	if o.replicated() || o.shared() {
		return "replicated_deduplication_window"
	}
	return "non_replicated_deduplication_window"
}

// A Reading is how far the deduplication logs had moved at one moment.
type Reading struct {
	At       time.Time
	Replicas int // of the least replicated table, or 0

	// positions grow by at least one for each part that anyone inserts.
	positions map[chsql.Name]int64
}

// ErrChanged says that a Table no longer describes the node.
var ErrChanged = errors.New("the table has changed")

// Probe checks that the table is still as it was inspected, and is writable.
func (t *Table) Probe(ctx context.Context, query Querier) (Reading, error) {
	reading := Reading{At: time.Now(), positions: map[chsql.Name]int64{}}
	var columns []string
	for _, o := range t.objects {
		columns = append(columns, scalar("any("+fingerprintSQL+")", "tables", o.name.Match("name")), o.progressSQL())
	}
	rows, err := query(ctx, "SELECT "+strings.Join(columns, ", "))
	if err != nil {
		return reading, err
	}
	if len(rows) != 1 {
		return reading, fmt.Errorf("a probe gave %d rows", len(rows))
	}
	for i, o := range t.objects {
		if rows[0][2*i] != o.fingerprint {
			return reading, ErrChanged
		}
		var position, readOnly, replicas int64
		_, _ = fmt.Sscan(rows[0][2*i+1], &position, &readOnly, &replicas) // only replicas have all three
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
	return reading, nil
}

func (o *object) progressSQL() string {
	match := o.name.Match("table")
	switch {
	case !o.stores() || o.blind:
		return "''"
	case o.replicated(): // the log in Keeper, since this replica's parts may lag
		return scalar("any(concatWithSeparator(' ', toString(log_max_index), toString(is_readonly OR is_session_expired), toString(total_replicas)))", "replicas", match)
	case o.shared(): // numbered within each partition
		return scalar("toString(arraySum(n -> n + 1, mapValues(maxMap(map(partition_id, max_block_number)))))", "parts", match)
	}
	return scalar("toString(max(max_block_number))", "parts", match)
}

func scalar(expression, system, where string) string {
	return fmt.Sprintf("ifNull((SELECT %s FROM system.%s WHERE %s), '')", expression, system, where)
}

// Used returns the largest share of a window that inserts, anyone's, have
// taken between two readings. Below 1, every token stored meanwhile is still held.
func (t *Table) Used(from, to Reading) float64 {
	used := 0.0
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

// Window returns the smallest window, in parts.
func (t *Table) Window() int64 {
	window := int64(math.MaxInt64)
	for _, o := range t.objects {
		if o.stores() {
			window = min(window, o.window)
		}
	}
	return window
}

// PartsPerInsert returns how many parts an INSERT may make in one table, so
// that it is within the server's limit and the inserts in flight together fill
// at most half a window.
func (t *Table) PartsPerInsert(concurrency int) int64 {
	if !t.anyStore(func(o *object) bool { return o.partitionKey != "" }) {
		return 1
	}
	limit := max(t.Window()/int64(2*concurrency), 1)
	if server := atoi(t.server.settings["max_partitions_per_insert_block"]); server > 0 {
		return min(limit, server)
	}
	return limit
}
