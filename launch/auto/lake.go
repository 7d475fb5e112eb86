package auto

import (
	"context"

	"github.com/slipway/slipway/catalog"
	catalogs "github.com/slipway/slipway/catalog/auto"
	"github.com/slipway/slipway/launch"
	"github.com/slipway/slipway/launch/internal/lake"
	"github.com/slipway/slipway/launch/internal/site"
)

// LoadTable loads a table as a job sees it: through its catalogs, with its site files, its
// keytab and its keys. The table is a name as in Spark SQL, or a path. Resolve the job
// first, so that its defaults count.
func LoadTable(ctx context.Context, job launch.Job, table string) (catalog.Table, error) {
	conf, err := site.Settings(job)
	if err != nil {
		return nil, err
	}
	return catalogs.Load(ctx, conf, table, lake.Config(job))
}

// Storage returns local files, S3 and HDFS as a job sees them. Close it after use.
func Storage(job launch.Job) (*catalogs.Storage, error) {
	conf, err := site.Settings(job)
	if err != nil {
		return nil, err
	}
	return catalogs.NewStorage(conf, lake.Config(job)), nil
}
