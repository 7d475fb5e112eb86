package checks

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slipway/slipway/catalog"
	"github.com/slipway/slipway/catalog/auto"
	"github.com/slipway/slipway/catalog/storage"
	"github.com/slipway/slipway/launch"
)

func (s subject) warehouse(ctx context.Context, spec auto.Spec) launch.Verdict {
	key, location := catalogKey+spec.Name+".warehouse", spec.Warehouse
	if path, err := storage.LocalPath(location); err == nil && !filepath.IsAbs(path) {
		location = s.Path(path)
	}
	spec.Type = "hadoop"
	c, err := s.open(spec)
	if err == nil {
		defer c.Close()
		_, err = c.Storage().List(ctx, location)
	}
	switch {
	case err == nil:
		return launch.Verdict{Status: launch.Passed, Detail: location + " is there"}
	case errors.Is(err, fs.ErrNotExist):
		return launch.Verdict{Status: launch.Warned, Detail: location + " does not exist; a job that writes will create it, and one that reads will find no table"}
	case errors.Is(err, catalog.ErrUnavailable) && !errors.Is(err, context.DeadlineExceeded) && s.knows(location) || strings.Contains(err.Error(), "NoSuchBucket"):
		v := s.unreachable(err.Error(), "Start the storage, or correct "+s.where(key), s.owns(key))
		v.Err = catalog.ErrUnavailable
		return v
	}
	return launch.Verdict{Status: launch.Skipped, Detail: err.Error()}
}

// knows reports whether a location leads here where it does in Spark. A nameservice or
// an endpoint may be defined in a file that only Spark's class path has.
func (s subject) knows(location string) bool {
	scheme, host, _ := storage.Split(location)
	if scheme == "hdfs" {
		return strings.Contains(host, ":") || s.conf["spark.hadoop.dfs.ha.namenodes."+host] != ""
	}
	return slices.ContainsFunc(s.Effective(), func(setting launch.Setting) bool { return strings.HasSuffix(setting.Key, ".endpoint") })
}
