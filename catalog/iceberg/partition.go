package iceberg

import (
	"net/url"
	"slices"
	"strings"

	"github.com/slipway/slipway/catalog"
	"github.com/slipway/slipway/catalog/iceberg/internal/skim"
	"github.com/slipway/slipway/catalog/internal/metafile"
	"github.com/slipway/slipway/catalog/internal/tally"
)

// partitionKey appends the values of an encoded partition, except the void ones.
func partitionKey(key tally.Key, spec []partitionField, record *skim.Type, encoded []byte) (tally.Key, error) {
	if len(record.Fields) != len(spec) {
		return nil, metafile.Corrupt("its partitions have %d fields, and their spec has %d", len(record.Fields), len(spec))
	}
	c := skim.NewCursor(encoded)
	for i, field := range spec {
		var text string
		t := c.Branch(record.Fields[i].Type)
		switch t.Kind {
		case "null":
		case "int", "long":
			text = numberText(c.Long(), t, field.Transform)
		case "boolean", "float", "double", "string", "bytes", "fixed":
			text = bytesText(c.Bytes(t), t)
		default:
			return nil, metafile.Corrupt("the partition field %q is of type %s", field.Name, t.Kind)
		}
		switch {
		case field.void():
		case t.Kind == "null":
			key = key.Null()
		default:
			key = key.Text(text)
		}
	}
	return key, nil
}

// javaEscapes makes [url.QueryEscape] agree with Java's URLEncoder.
var javaEscapes = strings.NewReplacer("%2A", "*", "~", "%7E")

func newPartition(id int, spec []partitionField, key tally.Key, totals *catalog.Totals) catalog.Partition {
	p := catalog.Partition{Spec: id, Values: key.Values(), Totals: *totals}
	spec = slices.DeleteFunc(slices.Clone(spec), partitionField.void)
	folders := make([]string, min(len(spec), len(p.Values)))
	for i := range folders {
		value := &p.Values[i]
		value.Field = spec[i].Name
		if folders[i] = url.QueryEscape(value.Field) + "=" + url.QueryEscape(value.Text); value.Null {
			folders[i] += "null"
		}
	}
	p.Path = javaEscapes.Replace(strings.Join(folders, "/"))
	return p
}
