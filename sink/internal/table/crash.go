package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/sink/internal/chsql"
)

// A MergeTree that is not replicated writes a part's token to its log, and then
// renames the part into place (MergeTreeSink::commitPart). A server that dies in
// between comes back with the token and without the rows, and acknowledges a retry
// that it has dropped. So after a restart a token proves nothing, and the rows
// have to be looked for.

// bootFact is the second at which the server started, give or take one, and the id
// of a database in memory. Where that is drawn anew at each start, it tells a
// restart that is quicker.
func bootFact(into *string) fact {
	return fact{into, "concatWithSeparator(' ', toInt64(now()) - uptime(), cityHash64(groupArray(uuid)))", "databases", "name = 'system' AND engine = 'Memory'"}
}

// MayHoldEmptyToken reports whether a server whose log can do so has restarted
// between two readings.
func (t *Table) MayHoldEmptyToken(from, to Reading) bool {
	for i, shard := range t.everywhere()[1:] {
		if shard.MayHoldEmptyToken(from.shards[i], to.shards[i]) {
			return true
		}
	}
	return t.logsToDisk() && (from.bootID != to.bootID || to.bootTime > from.bootTime+1)
}

func (t *Table) logsToDisk() bool {
	return slices.ContainsFunc(t.objects, func(o *object) bool { return o.stores() && !o.replicated() && !o.shared() })
}

// AuditSQL is PartitionSQL with two more results for each partition: how many of
// its rows are not among those stored since a reading, and whether that proves
// them never stored. It does not if the engine, a TTL or a mutation changes rows,
// or if some are hidden from the user.
//
// It reports false if rows also go to tables in which they cannot be recognized.
func (t *Table) AuditSQL(source, numberColumn string, given []string, since Reading) (string, bool) {
	o := t.objects[0]
	var values []string
	for _, name := range given {
		if !slices.Contains(o.ephemeral, name) {
			values = append(values, fmt.Sprintf("CAST(%s, %s)", chsql.Column(name), chsql.String(o.types[name])))
		}
	}
	if t.HasViews || !o.stores() || values == nil {
		return "", false
	}
	hash := fmt.Sprintf("sipHash128(toString(tuple(%s)))", strings.Join(values, ", "))
	absent := fmt.Sprintf("toString(countIf(%[1]s NOT IN (SELECT %[1]s FROM %[2]s WHERE toInt64(splitByChar('_', _part)[3]) > %[3]d AND %[1]s IN (SELECT %[1]s FROM %[4]s))))",
		hash, t.Name, since.positions[t.Name], source)

	proof := "'0'"
	if tokens, _ := chsql.Scan(o.create); o.engine == "MergeTree" && !slices.ContainsFunc(tokens, func(t chsql.Token) bool { return t.Is("TTL") }) {
		proof = fmt.Sprintf("toString(ifNull((SELECT any(total_rows) FROM system.tables WHERE %s) <= (SELECT count() FROM %s) "+
			"AND (SELECT count() FROM system.mutations WHERE %s AND arrayMax(block_numbers.number) > %d) = 0, 0))",
			t.Name.Match("name"), t.Name, t.Name.Match("table"), since.positions[t.Name])
	}
	return t.PartitionSQL(source, numberColumn, given, absent, proof), true
}
