// Package warehouse finds tables in a folder, where a namespace is a subfolder.
// Iceberg calls this a Hadoop catalog.
package warehouse

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/slipway/slipway/catalog"
	"github.com/slipway/slipway/catalog/iceberg"
	"github.com/slipway/slipway/catalog/storage"
)

// Config configures a [Catalog].
type Config struct {
	// Location is the warehouse's folder. It is required.
	Location string

	// Storage reads it. The default is [storage.Local].
	Storage storage.FS
}

// A Catalog is a warehouse. It implements [catalog.Catalog].
type Catalog struct{ cfg Config }

// New returns a Catalog. It does no I/O.
func New(cfg Config) (*Catalog, error) {
	if cfg.Location == "" {
		return nil, errors.New("warehouse: Config.Location is empty")
	}
	if cfg.Storage == nil {
		if _, err := storage.LocalPath(cfg.Location); err != nil {
			return nil, fmt.Errorf("warehouse: %w", err)
		}
		cfg.Storage = storage.Local{}
	}
	return &Catalog{cfg}, nil
}

// Load implements [catalog.Catalog].
func (c *Catalog) Load(ctx context.Context, name catalog.Name) (catalog.Table, error) {
	for _, part := range name {
		if part == "" || part == "." || part == ".." || strings.ContainsAny(part, `/\`) {
			return nil, fmt.Errorf("warehouse: load %s: %q cannot be the name of a folder", name, part)
		}
	}
	t, err := iceberg.LoadDir(ctx, c.cfg.Storage, strings.TrimRight(c.cfg.Location, "/")+"/"+strings.Join(name, "/"))
	if err != nil {
		return nil, fmt.Errorf("warehouse: load %s: %w", name, err)
	}
	return t, nil
}

// Close implements [catalog.Catalog].
func (c *Catalog) Close() error { return nil }
