package skim

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// A Type is a node of an Avro schema.
type Type struct {
	// Kind is Avro's name for it, such as "long" or "record", or else "union".
	Kind string

	// Logical, Scale and UTC annotate it.
	Logical string
	Scale   int
	UTC     bool

	Fields []Field // of a record

	size     int     // of a fixed
	item     *Type   // of an array or a map
	branches []*Type // of a union
	weight   int     // of the tree below it, with named types written out
}

// A Field is a part of a record. Its ID is Iceberg's, or -1.
type Field struct {
	ID   int
	Type *Type
}

// maxWeight keeps a schema that names a type over and over from costing more time
// than its size. A manifest's has a weight of about 100.
const maxWeight = 10_000

func parseSchema(text []byte) (*Type, error) {
	var node any
	if err := json.Unmarshal(text, &node); err != nil {
		return nil, err
	}
	return named{}.parse(node)
}

// named holds the types that are defined so far. One is added when it is whole, so
// none can hold itself.
type named map[string]*Type

func (n named) parse(node any) (t *Type, err error) {
	switch node := node.(type) {
	case string:
		return n.lookup(node)
	case []any:
		t, err = n.union(node)
	case map[string]any:
		t, err = n.object(node)
	default:
		err = errors.New("a type is missing")
	}
	if err == nil && t.weight > maxWeight {
		err = fmt.Errorf("it has more than %d types", maxWeight)
	}
	return t, err
}

func (n named) lookup(name string) (*Type, error) {
	switch name {
	case "null", "boolean", "int", "long", "float", "double", "bytes", "string":
		return &Type{Kind: name, weight: 1}, nil
	}
	if t := n[unqualified(name)]; t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("the type %q is unknown", name)
}

func unqualified(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

func (n named) union(nodes []any) (*Type, error) {
	t := &Type{Kind: "union", weight: 1}
	for _, node := range nodes {
		branch, err := n.parse(node)
		if err != nil {
			return nil, err
		}
		t.branches, t.weight = append(t.branches, branch), t.weight+branch.weight
	}
	return t, nil
}

func (n named) object(node map[string]any) (t *Type, err error) {
	kind, _ := node["type"].(string)
	t = &Type{Kind: kind, weight: 1}
	switch kind {
	case "record":
		fields, _ := node["fields"].([]any)
		for _, field := range fields {
			field, _ := field.(map[string]any)
			f := Field{ID: number(field["field-id"])}
			if f.Type, err = n.parse(field["type"]); err != nil {
				return nil, err
			}
			t.Fields, t.weight = append(t.Fields, f), t.weight+f.Type.weight
		}
	case "array", "map":
		if t.item, err = n.parse(node[map[string]string{"array": "items", "map": "values"}[kind]]); err != nil {
			return nil, err
		}
		t.weight += t.item.weight
	case "fixed":
		if t.size = number(node["size"]); t.size < 0 {
			return nil, errors.New("a fixed type has no size")
		}
	case "enum":
	default:
		base, err := n.parse(node["type"])
		if err != nil {
			return nil, err
		}
		*t = *base
	}
	if logical, ok := node["logicalType"].(string); ok {
		t.Logical, t.Scale, t.UTC = logical, max(number(node["scale"]), 0), node["adjust-to-utc"] == true
	}
	if name, ok := node["name"].(string); ok {
		n[unqualified(name)] = t
	}
	return t, nil
}

// number returns a small natural number, or else -1.
func number(node any) int {
	if f, ok := node.(float64); ok && f >= 0 && f < 1<<31 {
		return int(f)
	}
	return -1
}
