package dnsguard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"go.opentelemetry.io/otel/metric"

	"github.com/slipway/slipway/internal/telemetry"
)

// Config configures a [Guard]. The zero value is ready for use.
type Config struct {
	// Resolver answers lookups. The default resolves every name that
	// [net.Dial] does. It sees TTLs where the system is configured through
	// resolv.conf, and is [System] elsewhere, as on macOS and Windows.
	Resolver Resolver

	// MinTTL and MaxTTL bound the time for which an answer is cached. MinTTL
	// is also the least pause between lookups that failures prompt. The
	// defaults are 1 s and 5 min, and give way to the other bound if that is set.
	MinTTL, MaxTTL time.Duration

	// MaxStale is how long past its TTL an answer is served while DNS fails.
	// The default is 24 h.
	MaxStale time.Duration

	// Hold is how long an address stays in use after its name has vanished,
	// or after a name that rotates its answers last gave it. The default is
	// 1 min for the first, and for the second as many TTLs as it takes for an
	// address to be missed by chance only once in a thousand times.
	Hold time.Duration

	// Drain is how long a busy connection may go on after its address was
	// retired. The default is 30 s.
	Drain time.Duration

	// Dial connects to one IP address and port. The default is a [net.Dialer]
	// with a timeout of 30 s.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)

	// Logger gets changes of addresses, and outages. Nil means off.
	Logger *slog.Logger

	// MeterProvider gets the metrics. Nil means off.
	MeterProvider metric.MeterProvider
}

const (
	maxNames    = 10_000           // cached names that have no connection or watcher
	idleTimeout = 10 * time.Minute // before an unused name is evicted

	// doubtfulTTL caps the TTL of a negative or partial answer, since a name
	// that is being moved is often gone for a moment.
	doubtfulTTL = 5 * time.Second

	// staleAfter is how long a caller waits for DNS when an expired answer
	// is at hand (RFC 8767).
	staleAfter = 1800 * time.Millisecond

	lookupTimeout = 30 * time.Second
	defaultHold   = time.Minute
)

func (c Config) withDefaults() (Config, error) {
	var errs []error
	for _, field := range []struct {
		name  string
		value time.Duration
	}{{"MinTTL", c.MinTTL}, {"MaxTTL", c.MaxTTL}, {"MaxStale", c.MaxStale}, {"Hold", c.Hold}, {"Drain", c.Drain}} {
		if field.value < 0 {
			errs = append(errs, fmt.Errorf("dnsguard: Config.%s is negative (%s)", field.name, field.value))
		}
	}
	c.MaxTTL = cmp.Or(c.MaxTTL, max(5*time.Minute, c.MinTTL))
	c.MinTTL = cmp.Or(c.MinTTL, min(time.Second, c.MaxTTL))
	if c.MinTTL > c.MaxTTL {
		errs = append(errs, fmt.Errorf("dnsguard: Config.MinTTL (%s) is above MaxTTL (%s)", c.MinTTL, c.MaxTTL))
	}
	c.MaxStale = cmp.Or(c.MaxStale, 24*time.Hour)
	c.Drain = cmp.Or(c.Drain, 30*time.Second)
	c.Logger = telemetry.Logger(c.Logger)
	if c.Dial == nil {
		c.Dial = (&net.Dialer{Timeout: 30 * time.Second}).DialContext
	}
	if c.Resolver == nil {
		var err error
		c.Resolver, err = defaultResolver()
		errs = append(errs, err)
	}
	return c, errors.Join(errs...)
}
