package arrowrows

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/slipway/slipway/sink/internal/chsql"
	"github.com/slipway/slipway/sink/internal/native"
)

// ChecksumQuery returns a query for the Rows and Sum of a [Checksum] of the whole
// table, as two UInt64. They match those of the record batches if the table
// holds just their rows, in columns of the types that [CreateTable] chooses or
// others of the same kinds that keep the values.
func (s *Sink) ChecksumQuery() string {
	var members []string
	for i, f := range s.schema.Fields() {
		members = append(members, memberSQL(chsql.Column(s.columns.Names[i]), f.Type, s.columns.Types[i]))
	}
	return fmt.Sprintf("SELECT count(), sum(xxHash64(concat(%s, ''))) FROM %s", strings.Join(members, ", "), s.table)
}

// memberSQL is the counterpart of member.
func memberSQL(value string, dt arrow.DataType, t *native.Type) string {
	return fmt.Sprintf("concat(ifNull(toString(xxHash64(%s)), 'null'), ',')", valueSQL(value, dt, t))
}

// valueSQL is the counterpart of valueText. An inner lambda's parameter hides
// an outer one's, which it never needs.
func valueSQL(value string, dt arrow.DataType, t *native.Type) string {
	switch dt := dt.(type) {
	case *arrow.DictionaryType:
		return valueSQL(value, dt.ValueType, t)
	case arrow.ExtensionType:
		return valueSQL(value, dt.StorageType(), t)
	case *arrow.MapType:
		entry := fmt.Sprintf("concat(%s, %s)", memberSQL("_k", dt.KeyType(), t.Elems[0]), memberSQL("_v", dt.ItemType(), t.Elems[1]))
		return fmt.Sprintf("arrayStringConcat(arrayMap((_k, _v) -> concat(toString(xxHash64(%s)), ','), mapKeys(%[2]s), mapValues(%[2]s)))", entry, value)
	case arrow.ListLikeType:
		return fmt.Sprintf("arrayStringConcat(arrayMap(_e -> %s, %s))", memberSQL("_e", dt.Elem(), t.Elems[0]), value)
	case *arrow.StructType:
		order, _ := t.Fields(fieldNames(dt.Fields())) // the sink has accepted them
		members := make([]string, len(order))
		for elem, field := range order {
			members[field] = memberSQL(fmt.Sprintf("tupleElement(%s, %d)", value, elem+1), dt.Field(field).Type, t.Elems[elem])
		}
		return "concat(" + strings.Join(members, ", ") + ", '')"
	case *arrow.FixedSizeBinaryType:
		if t.Kind == native.FixedString {
			return value // toString would drop its trailing zeros
		}
	case *arrow.TimestampType:
		return fmt.Sprintf("toString(reinterpretAsInt64(toDateTime64(%s, %d)))", value, digits(dt.Unit))
	case arrow.TemporalWithUnit:
		return fmt.Sprintf("toString(toInt64(toDecimal128(%s, 9) * 1%s))", value, strings.Repeat("0", digits(dt.TimeUnit())))
	}
	switch id := dt.ID(); {
	case arrow.IsFloating(id):
		return fmt.Sprintf("if(ifNull(isNaN(%[1]s), 0), 'nan', toString(reinterpretAsUInt64(toFloat64(%[1]s))))", value)
	case id == arrow.DATE32 || id == arrow.DATE64:
		return fmt.Sprintf("toString(toInt32(toDate32(%s)))", value)
	case id == arrow.BOOL:
		return fmt.Sprintf("toString(toBool(%s))", value)
	}
	return fmt.Sprintf("toString(%s)", value)
}
