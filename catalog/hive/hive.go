// Package hive finds Iceberg tables in a Hive Metastore.
//
// It speaks plain Thrift, without Kerberos or TLS.
package hive

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/beltran/gohive/hive_metastore"

	"github.com/slipway/slipway/catalog"
	"github.com/slipway/slipway/catalog/iceberg"
	"github.com/slipway/slipway/catalog/storage"
)

// Config configures a [Catalog].
type Config struct {
	// URIs are the metastores, such as thrift://host:9083, in order of
	// preference. At least one is required.
	URIs []string

	// Storage reads the tables' files. The default is [storage.Local].
	Storage storage.FS

	// Dial connects to a metastore. The default is a [net.Dialer].
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// A Catalog is a Hive Metastore. It implements [catalog.Catalog].
type Catalog struct {
	cfg   Config
	addrs []string
}

// New returns a Catalog. It does no I/O.
func New(cfg Config) (*Catalog, error) {
	if cfg.Storage == nil {
		cfg.Storage = storage.Local{}
	}
	if cfg.Dial == nil {
		cfg.Dial = new(net.Dialer).DialContext
	}
	c := &Catalog{cfg: cfg}
	var errs []error
	if len(cfg.URIs) == 0 {
		errs = append(errs, errors.New("hive: Config.URIs is empty"))
	}
	for _, uri := range cfg.URIs {
		u, err := url.Parse(strings.TrimSpace(uri))
		switch {
		case err != nil || u.Scheme != "thrift" || u.Hostname() == "":
			errs = append(errs, fmt.Errorf("hive: %q is not a URI such as thrift://host:9083", uri))
		case u.Port() == "":
			c.addrs = append(c.addrs, net.JoinHostPort(u.Hostname(), "9083"))
		default:
			c.addrs = append(c.addrs, u.Host)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return c, nil
}

// Load implements [catalog.Catalog]. A name is a database and a table.
func (c *Catalog) Load(ctx context.Context, name catalog.Name) (catalog.Table, error) {
	t, err := c.load(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("hive: load %s: %w", name, err)
	}
	return t, nil
}

func (c *Catalog) load(ctx context.Context, name catalog.Name) (*iceberg.Table, error) {
	if len(name) != 2 {
		return nil, errors.New("a metastore's tables are named database.table")
	}
	found, err := call(ctx, c, func(client *client) (*hive_metastore.GetTableResult_, error) {
		return client.GetTableReq(ctx, &hive_metastore.GetTableRequest{DbName: name[0], TblName: name[1]})
	})
	if _, missing := errors.AsType[*hive_metastore.NoSuchObjectException](err); missing {
		return nil, catalog.ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	properties := found.GetTable().GetParameters()
	if !strings.EqualFold(properties["table_type"], "iceberg") {
		return nil, fmt.Errorf("it is not an Iceberg table: %w", errors.ErrUnsupported)
	}
	return iceberg.Load(ctx, c.cfg.Storage, properties["metadata_location"])
}

// Ping returns nil if one of the metastores answers in Thrift.
func (c *Catalog) Ping(ctx context.Context) error {
	_, err := call(ctx, c, func(client *client) (*hive_metastore.Database, error) { return client.GetDatabase(ctx, "default") })
	if err != nil && !answered(err) {
		return fmt.Errorf("hive: %w", err)
	}
	return nil
}

// Close implements [catalog.Catalog].
func (c *Catalog) Close() error { return nil }
