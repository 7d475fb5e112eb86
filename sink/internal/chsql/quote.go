// Package chsql quotes and scans text in ClickHouse's SQL dialect.
package chsql

import (
	"fmt"
	"strings"
)

// String returns s as a string literal.
func String(s string) string { return quote(s, '\'', "") }

// Column returns a column's name as an identifier.
func Column(name string) string { return quote(name, '`', "") }

// A Name is a table's name.
type Name struct{ Database, Table string }

// String returns the name as it stands in a statement. clickhouse-go takes an
// INSERT apart with regular expressions, so whatever they look for is escaped.
func (n Name) String() string {
	ident := func(s string) string {
		if s != "" && !isDigit(s[0]) && wordEnd(s) == len(s) && isASCII(s) && !reserved[strings.ToLower(s)] {
			return s
		}
		return quote(s, '`', "()=")
	}
	if n.Database == "" {
		return ident(n.Table)
	}
	return ident(n.Database) + "." + ident(n.Table)
}

var reserved = map[string]bool{"table": true, "function": true, "values": true, "format": true, "settings": true, "select": true}

// Match returns a condition that selects this table in a system table, whose
// column for the table's name is nameColumn.
func (n Name) Match(nameColumn string) string {
	return fmt.Sprintf("(database = %s AND %s = %s)", String(n.Database), nameColumn, String(n.Table))
}

// ParseName reads table or database.table, where either part may be quoted.
func ParseName(text string) (Name, error) {
	if !strings.ContainsAny(text, "`\"") {
		if parts := strings.Split(text, "."); len(parts) == 1 && text != "" {
			return Name{Table: text}, nil
		} else if len(parts) == 2 && parts[0] != "" && parts[1] != "" {
			return Name{parts[0], parts[1]}, nil
		}
	} else if tokens, err := Scan(text); err == nil {
		if name, rest := CutName(tokens); name.Table != "" && len(rest) == 0 {
			return name, nil
		}
	}
	return Name{}, fmt.Errorf("%q is neither table nor database.table; put a name that holds a dot in backticks", text)
}

// CutName reads a table's name from the front of tokens.
func CutName(tokens []Token) (name Name, rest []Token) {
	switch {
	case len(tokens) == 0 || !tokens[0].IsName():
		return Name{}, tokens
	case len(tokens) >= 3 && tokens[1].Is(".") && tokens[2].IsName():
		return Name{tokens[0].Text, tokens[2].Text}, tokens[3:]
	}
	return Name{Table: tokens[0].Text}, tokens[1:]
}

func quote(s string, mark byte, alsoEscape string) string {
	out := append(make([]byte, 0, len(s)+2), mark)
	for _, c := range []byte(s) {
		if c == mark || c == '\\' || c < ' ' || strings.IndexByte(alsoEscape, c) >= 0 {
			out = fmt.Appendf(out, `\x%02x`, c)
		} else {
			out = append(out, c)
		}
	}
	return string(append(out, mark))
}
