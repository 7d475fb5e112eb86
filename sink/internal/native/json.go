package native

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/slipway/slipway/sink/internal/chsql"
)

// A typedPath is a path of a JSON column that has a type of its own. The server
// would cut 1.9 to fit an integer there, and clamp a date.
type typedPath struct {
	path string
	t    *Type
}

// jsonType ignores parameters, SKIP clauses and the types that it does not know.
func (p typeParser) jsonType(decl string, args [][]chsql.Token, depth int) *Type {
	t := &Type{Kind: JSON, wire: decl, plain: "String"}
	for _, arg := range args {
		n := 1
		for n+1 < len(arg) && arg[n].Is(".") {
			n += 2
		}
		if n >= len(arg) || arg[0].Is("SKIP") {
			continue
		}
		if typ, err := p.parse(arg[n:], depth+1); err == nil {
			var path strings.Builder
			for _, token := range arg[:n] {
				path.WriteString(token.Text)
			}
			typ.place(new(int))
			t.paths = append(t.paths, typedPath{path.String(), typ})
		}
	}
	return t
}

func (t *Type) putJSON(b *Block, text string) error {
	if !strings.HasPrefix(strings.TrimSpace(text), "{") || !json.Valid([]byte(text)) {
		return fmt.Errorf("%s takes only a JSON object", t)
	}
	if t.paths != nil {
		var object any
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&object); err != nil {
			return err
		}
		for _, p := range t.paths {
			if err := p.t.checkAt(object, p.path); err != nil {
				return fmt.Errorf("path %s: %w", p.path, err)
			}
		}
	}
	t.putText(b, text)
	return nil
}

// checkAt finds a path, which nested objects or keys with dots may spell, and
// returns an error for a number or date there that the server would alter.
func (t *Type) checkAt(v any, path string) error {
	scratch := func() *Block { return &Block{streams: make([][]byte, max(t.nulls, t.data)+1)} }
	switch v := v.(type) {
	case map[string]any:
		for key, inner := range v {
			if rest, ok := strings.CutPrefix(path, key); ok && path != "" && (rest == "" || rest[0] == '.') {
				if err := t.checkAt(inner, strings.TrimPrefix(rest, ".")); err != nil {
					return err
				}
			}
		}
	case []any:
		for i := 0; path == "" && t.Kind == Array && i < len(v); i++ {
			if err := t.Elems[0].checkAt(v[i], ""); err != nil {
				return err
			}
		}
	case json.Number:
		if path == "" && t.Accepts(Fractions) {
			return t.PutNumber(scratch(), string(v))
		}
	case string:
		if day, err := time.Parse(time.DateOnly, v[:min(len(v), len(time.DateOnly))]); path == "" && t.Accepts(Instants) && err == nil {
			return t.PutInstant(scratch(), day)
		}
		if path == "" && (t.Kind == Int || t.Kind == Decimal) {
			return t.PutNumber(scratch(), v)
		}
	}
	return nil
}
