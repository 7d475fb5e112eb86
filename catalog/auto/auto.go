// Package auto opens the right catalog for a path or for a Spark job's settings.
// It links every adapter.
package auto

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"

	"github.com/slipway/slipway/catalog"
	"github.com/slipway/slipway/catalog/hive"
	"github.com/slipway/slipway/catalog/iceberg"
	"github.com/slipway/slipway/catalog/storage"
	"github.com/slipway/slipway/catalog/warehouse"
)

// Config holds what is not among a catalog's own properties. The zero value is
// ready for use.
type Config struct {
	// Dir is the folder that a relative warehouse is in. The default is this
	// process's directory.
	Dir string

	// Dial makes all connections. The default is a [net.Dialer].
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// New returns the adapter for a catalog of type hadoop or hive. For any other
// the error is [errors.ErrUnsupported]. It does no I/O.
func New(spec Spec, cfg Config) (catalog.Catalog, error) {
	var (
		c   catalog.Catalog
		err error
	)
	switch spec.Type {
	case "hadoop":
		location := spec.Warehouse
		if path, err := storage.LocalPath(location); err == nil && path != "" && !filepath.IsAbs(path) {
			location = filepath.Join(cfg.Dir, path)
		}
		c, err = warehouse.New(warehouse.Config{Location: location})
	case "hive":
		if len(spec.URIs) == 0 {
			err = fmt.Errorf("the settings name no metastore, and hive-site.xml is not read: set %s%s.uri", prefix, spec.Name)
			break
		}
		c, err = hive.New(hive.Config{URIs: spec.URIs, Dial: cfg.Dial})
	default:
		err = fmt.Errorf("its type is %s, and only hadoop and hive can be read: %w", spec.Type, errors.ErrUnsupported)
	}
	if err != nil {
		return nil, fmt.Errorf("catalog %s: %w", spec.Name, err)
	}
	return c, nil
}

// LoadPath reads the table in a folder, or the one that an Iceberg metadata
// file describes.
func LoadPath(ctx context.Context, location string) (catalog.Table, error) {
	load := iceberg.LoadDir
	if strings.HasSuffix(strings.TrimSuffix(location, ".gz"), ".metadata.json") {
		load = iceberg.Load
	}
	t, err := load(ctx, storage.Local{}, location)
	if err != nil {
		return nil, err
	}
	return t, nil
}
