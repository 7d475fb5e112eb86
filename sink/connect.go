package sink

import (
	"fmt"
	"net"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/slipway/slipway/sink/internal/cluster"
)

// Connect returns an ordinary clickhouse-go pool, for the statements and
// queries around a sink. It uses only cfg's DSN, TLS and Guard, and does no I/O.
//
// Unlike the driver's own, it keeps TLS when it dials through a Guard, obeys a
// context during the handshake, and gives each host a second's head start
// instead of waiting out a silent one. It retries nothing.
func Connect(cfg Config) (driver.Conn, error) {
	dsn, err := cluster.ParseDSN(cfg.DSN, cfg.TLS)
	if err != nil {
		return nil, fmt.Errorf("sink: invalid Config.DSN: %w", err)
	}
	if cfg.Guard == nil {
		return dsn.Pool(new(net.Dialer).DialContext)
	}
	return dsn.Pool(cfg.Guard.DialContext)
}
