package compaction

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/slipway/slipway/catalog"
)

// literal returns a string for Spark SQL. It holds nothing that Spark would take for a
// variable, and nothing that a format's own parser might take for a comment or an end.
func literal(text string) string {
	var out strings.Builder
	out.WriteByte('\'')
	for _, r := range text {
		switch {
		case r == '\'' || r == '\\':
			out.WriteString(`\` + string(r))
		case r < ' ' || r == '$' || r == ';' || r == 0x7f:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String() + "'"
}

// identifier returns a name of one or more parts.
func identifier(parts ...string) string { return strings.Join(identifiers(parts), ".") }

func identifiers(names []string) (quoted []string) {
	for _, name := range names {
		quoted = append(quoted, "`"+strings.ReplaceAll(name, "`", "``")+"`")
	}
	return quoted
}

var errUnselectable = errors.New("their values cannot be written in Spark SQL")

// condition returns the test for a partition: one for each of its values that is not null.
func condition(fields []catalog.Field, p *catalog.Partition, equals func(f catalog.Field, column, text string) (string, bool)) (string, error) {
	if len(fields) != len(p.Values) {
		return "", errUnselectable
	}
	terms := make([]string, len(fields))
	for i, f := range fields {
		value, column, ok := p.Values[i], identifier(f.Column...), true
		if terms[i] = column + " IS NULL"; !value.Null {
			terms[i], ok = equals(f, column, value.Text)
		}
		if !ok || column == "" || !utf8.ValidString(value.Text) {
			return "", errUnselectable
		}
	}
	return strings.Join(terms, " AND "), nil
}

// anyOf returns the test for the partitions of some units. It is empty for a table that has none.
func anyOf(units []*unit) string {
	terms := make([]string, len(units))
	for i, u := range units {
		terms[i] = u.selector
	}
	if len(terms) == 1 {
		return terms[0]
	}
	return "(" + strings.Join(terms, ") OR (") + ")"
}

var decimal = regexp.MustCompile(`^decimal\(\d+, ?\d+\)$`)

// constant returns a value of a type that Spark has under this name. A bare string would be compared as a double with some.
func constant(kind, text string) (string, bool) {
	if kind == "string" {
		return literal(text), true
	}
	known := []string{"boolean", "byte", "short", "int", "integer", "long", "float", "double", "date", "timestamp", "timestamp_ntz"}
	return fmt.Sprintf("CAST(%s AS %s)", literal(text), kind), slices.Contains(known, kind) || decimal.MatchString(kind)
}
