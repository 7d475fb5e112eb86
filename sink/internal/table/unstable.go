package table

import (
	"slices"
	"strings"

	"github.com/slipway/slipway/sink/internal/chsql"
	"github.com/slipway/slipway/sink/internal/native"
)

// unstable finds a function that makes a key of o differ between two
// inserts of the same rows, and the column through which it does.
//
// It follows names, not scopes: a column is taken to come from any DEFAULT or
// view alias of its name on the way from the table that is written to.
func (t *Table) unstable(key []chsql.Token, o *object, given []native.Column, sender *object) (column, function string) {
	sources := map[string][][]chsql.Token{}
	for _, on := range append([]*object{sender}, t.objects...) {
		first := on == t.objects[0] || on == sender
		if on == nil || !first && o.feeder == nil {
			continue
		}
		for name, expression := range on.defaults {
			supplied := slices.ContainsFunc(given, func(c native.Column) bool { return c.Name == name })
			if first && !supplied || !first && on == o && !o.feeder.defines(name) {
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
				if token.Kind == chsql.Word && varies(token.Text) {
					return column, token.Text
				}
				continue
			}
			if !token.IsName() {
				continue
			}
			if bare := strings.ToLower(token.Text); token.Kind == chsql.Word && slices.Contains(bareTimes, bare) {
				return column, token.Text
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

// bareTimes are functions that need no parentheses.
var bareTimes = []string{"current_timestamp", "current_date", "current_time", "localtime", "localtimestamp", "utc_timestamp", "curdate"}

// varies reports whether a function's result depends on when or where it runs.
func varies(function string) bool {
	function = strings.ToLower(function)
	return slices.ContainsFunc([]string{
		"now", "today", "yesterday", "curdate", "current_", "utctimestamp", "utc_timestamp", "localtime",
		"rand", "generate", "hostname", "fqdn", "serveruuid", "uptime", "queryid", "initialquery", "getmacro",
		"dictget", "joinget", "rownumberinallblocks", "blocknumber", "rownumberinblock",
		"arrayshuffle", "arraypartialshuffle", "arrayrandomsample", "fuzzbits", "currentuser", "filesystem",
	}, func(prefix string) bool { return strings.HasPrefix(function, prefix) })
}
