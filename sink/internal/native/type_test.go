package native

import "testing"

// A type that parses is sent as one that parses to the same layout, and its
// default value can be written.
func FuzzParseType(f *testing.F) {
	for _, seed := range []string{
		"LowCardinality(Nullable(String))", "Map(String, Array(Decimal(38, 8)))", "Nested(`a b` Int8, c JSON(x UInt8))",
		`Enum8('a\'b' = -1, 'c' = 2)`, "Tuple(DateTime64(3, 'UTC'), FixedString(3))", "Array(",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, decl string) {
		schema, err := NewSchema([]Column{{Name: "c", Type: decl}})
		if err != nil {
			return
		}
		wire := schema.Types[0].wire
		again, err := NewSchema([]Column{{Name: "c", Type: wire}})
		if err != nil || again.Types[0].wire != wire || again.ends[0] != schema.ends[0] {
			t.Fatalf("%s is sent as %s, which gives %v", decl, wire, err)
		}
		block := schema.NewBlock()
		schema.Types[0].PutDefault(block)
		if !block.Commit(1, 1<<30) || block.Size() == 0 {
			t.Errorf("the default of %s is empty", decl)
		}
	})
}
