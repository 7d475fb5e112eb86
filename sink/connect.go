package sink

import (
	"fmt"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/slipway/slipway/sink/internal/cluster"
)

// Connect returns an ordinary clickhouse-go pool, for the statements and
// queries around a sink. It uses only cfg's DSN, TLS and Guard, and does no I/O.
//
// It exists because the driver, when it is given a dialer such as a Guard's,
// ignores TLS on the native protocol.
func Connect(cfg Config) (driver.Conn, error) {
	dsn, err := cluster.ParseDSN(cfg.DSN, cfg.TLS)
	if err != nil {
		return nil, fmt.Errorf("sink: invalid Config.DSN: %w", err)
	}
	return dsn.Pool(cfg.Guard)
}
