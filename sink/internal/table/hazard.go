package table

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/sink/internal/chsql"
	"github.com/slipway/slipway/sink/internal/native"
)

// A Hazard is a reason why a retry could duplicate rows, or why that cannot be
// ruled out.
type Hazard struct {
	Problem string
	Fix     string // a statement, if one mends it
}

func (t *Table) needGrant(problem, grant string) {
	t.hazards = append(t.hazards, Hazard{problem, fmt.Sprintf("GRANT %s TO %s", grant, chsql.Name{Table: t.server.user})})
}

// Hazards judges the table for inserts that always give these columns, with so
// many in flight at once.
func (t *Table) Hazards(given []native.Column, concurrency int) []Hazard {
	hazards := slices.Clone(t.hazards)
	for _, o := range t.objects {
		if !o.stores() {
			continue
		}
		alter := "ALTER TABLE " + o.name.String() + " MODIFY SETTING "
		if least := int64(2 * concurrency); o.window < least {
			problem := fmt.Sprintf("%s keeps no deduplication log", o.name)
			if o.window > 0 {
				problem = fmt.Sprintf("%s remembers only its last %d parts, and %d inserts in flight need %d", o.name, o.window, concurrency, least)
			}
			hazards = append(hazards, Hazard{problem, alter + o.windowSetting() + " = 10000"})
		}
		if o.windowTime < time.Minute {
			hazards = append(hazards, Hazard{fmt.Sprintf("%s forgets an insert after %s", o.name, o.windowTime), alter + windowTimeSetting + " = 3600"})
		}
		if column, function := t.unstableKey(o, given); function != "" {
			hazards = append(hazards, Hazard{Problem: fmt.Sprintf(
				"the partition key of %s depends on %s(), through column %q, so a retry may land in another partition: give that column a value in every row",
				o.name, function, column)})
		}
	}
	var distinct []Hazard
	for _, h := range hazards {
		if !slices.Contains(distinct, h) {
			distinct = append(distinct, h)
		}
	}
	return distinct
}

// unstableKey finds a function that makes o's partition key differ between two
// inserts of the same rows, and the column through which it does.
//
// It follows names, not scopes: a column is taken to come from any DEFAULT or
// view alias of its name on the way from the table that is written to.
func (t *Table) unstableKey(o *object, given []native.Column) (column, function string) {
	sources := map[string][][]chsql.Token{}
	for _, on := range t.objects {
		if on != o && o.feeder == nil {
			continue
		}
		for name, expression := range on.defaults {
			supplied := on == t.objects[0] && slices.ContainsFunc(given, func(c native.Column) bool { return c.Name == name })
			if !supplied && (on == t.objects[0] || on == o && !o.feeder.defines(name)) {
				tokens, _ := chsql.Scan(expression)
				sources[name] = append(sources[name], tokens)
			}
		}
		for name, tokens := range aliases(on.selects) {
			sources[name] = append(sources[name], tokens)
		}
	}

	var search func(column string, tokens []chsql.Token) (string, string)
	search = func(column string, tokens []chsql.Token) (string, string) {
		for i, token := range tokens {
			if i+1 < len(tokens) && tokens[i+1].Is("(") {
				if token.Kind == chsql.Word && unstable(token.Text) {
					return column, token.Text
				}
				continue
			}
			if !token.IsName() {
				continue
			}
			expressions := sources[token.Text]
			delete(sources, token.Text)
			for _, expression := range expressions {
				if column, function := search(token.Text, expression); function != "" {
					return column, function
				}
			}
		}
		return "", ""
	}
	key, _ := chsql.Scan(o.partitionKey)
	return search("", key)
}

// defines reports whether a view's SELECT yields a column.
func (o *object) defines(column string) bool {
	tokens, _ := chsql.Scan(o.selects)
	return slices.ContainsFunc(tokens, func(t chsql.Token) bool { return t.IsName() && t.Text == column })
}

// aliases returns the expression before each "AS name" in a SELECT.
func aliases(sql string) map[string][]chsql.Token {
	tokens, _ := chsql.Scan(sql)
	found := map[string][]chsql.Token{}
	starts := []int{0} // of the expression in progress, at each depth
	for i, token := range tokens {
		top := len(starts) - 1
		switch {
		case token.Is("(") || token.Is("["):
			starts = append(starts, i+1)
		case (token.Is(")") || token.Is("]")) && top > 0:
			starts = starts[:top]
		case token.Is(",") || token.Is("SELECT"):
			starts[top] = i + 1
		case token.Is("AS") && i+1 < len(tokens):
			name := tokens[i+1].Text
			found[name] = append(found[name], tokens[starts[top]:i]...)
		}
	}
	return found
}

// unstable reports whether a function's result depends on when or where it runs.
func unstable(function string) bool {
	function = strings.ToLower(function)
	return slices.ContainsFunc([]string{
		"now", "today", "yesterday", "curdate", "current_", "utctimestamp", "utc_timestamp", "localtime",
		"rand", "generate", "hostname", "fqdn", "serveruuid", "uptime", "queryid", "initialquery", "getmacro",
		"dictget", "joinget", "rownumberinallblocks", "blocknumber",
	}, func(prefix string) bool { return strings.HasPrefix(function, prefix) })
}
