package cluster

import (
	"context"
	"fmt"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/slipway/slipway/sink/internal/chsql"
	"github.com/slipway/slipway/sink/internal/native"
)

func insertSQL(table chsql.Name, columns []string) string {
	quoted := make([]string, len(columns))
	for i, name := range columns {
		quoted[i] = chsql.Column(name)
	}
	return fmt.Sprintf("INSERT INTO %s (%s)", table, strings.Join(quoted, ", "))
}

// CheckNames returns an error for a column whose name the driver, which parses
// the statement again, would not read back. It does no I/O.
func CheckNames(columns []native.Column) error {
	conn, err := clickhouse.Open(nil)
	if err != nil {
		return err
	}
	defer conn.Close()
	for _, c := range columns {
		schema, err := native.NewSchema([]native.Column{{Name: c.Name, Type: "String"}})
		if err != nil {
			return err
		}
		// An input without rows is checked and not sent.
		sql := insertSQL(chsql.Name{Table: "t"}, schema.Names)
		if conn.(driver.InputInserter).InsertInput(context.Background(), sql, schema.NewBlock().Input(nil)) != nil {
			return fmt.Errorf("column %q: clickhouse-go cannot insert into a column of this name; rename it", c.Name)
		}
	}
	return nil
}
