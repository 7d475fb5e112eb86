package main

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/slipway/slipway/advisor"
	"github.com/slipway/slipway/catalog"
	"github.com/slipway/slipway/catalog/auto"
	"github.com/slipway/slipway/catalog/iceberg"
	"github.com/slipway/slipway/catalog/storage"
	"github.com/slipway/slipway/launch"
)

// A source is the Iceberg table that the job writes, by name or by path.
type source struct {
	job   *sparkJob
	table string
	name  catalog.Name // nil for a path
}

func newSource(job *sparkJob, table string) (s *source, err error) {
	s = &source{job: job, table: table}
	switch {
	case table == "":
		err = errors.New("--table must name the Iceberg table that the job writes")
	case !strings.Contains(table, "/"):
		s.name, err = catalog.ParseName(table)
	default:
		_, err = storage.LocalPath(table)
	}
	return s, err
}

func (s *source) shortName() string {
	if s.name == nil {
		return path.Base(s.table)
	}
	return s.name[len(s.name)-1]
}

func (s *source) open() (catalog.Catalog, catalog.Name, error) {
	spec, name, err := auto.Locate(s.job.Conf(), s.table)
	if err != nil {
		return nil, nil, err
	}
	c, err := auto.New(spec, auto.Config{Dir: s.job.Dir})
	return c, name, err
}

// check keeps Spark from writing a table that could not be exported afterwards.
func (s *source) check() launch.Check {
	return launch.Check{Name: "table " + s.table, Run: func(context.Context) launch.Verdict {
		if s.name == nil {
			return launch.Verdict{Status: launch.Skipped, Detail: "the job may yet create this path"}
		}
		c, _, err := s.open()
		if err != nil {
			return launch.Verdict{Status: launch.Failed, Detail: err.Error()}
		}
		defer c.Close()
		return launch.Verdict{Status: launch.Passed, Detail: "its catalog is of a kind that can be read"}
	}}
}

func (s *source) find(ctx context.Context) (catalog.Table, error) {
	if s.name == nil {
		return auto.LoadPath(ctx, s.table)
	}
	c, name, err := s.open()
	if err != nil {
		return nil, err
	}
	defer c.Close()
	return c.Load(ctx, name)
}

func (s *source) load(ctx context.Context) (*iceberg.Table, catalog.Health, error) {
	table, err := s.find(ctx)
	if err != nil {
		return nil, catalog.Health{}, err
	}
	health, err := table.Health(ctx)
	if err != nil {
		return nil, health, err
	}
	say("%s, snapshot %s", health.Location, health.Snapshot)
	say("%d files, %d bytes, %d small files, %d delete files, %d partitions, %d records",
		health.Files, health.Bytes, health.SmallFiles, health.DeleteFiles, health.Partitions, health.Records)
	for _, f := range advisor.Advise(advisor.Input{Tables: []catalog.Health{health}}).Findings {
		say("%s", f)
	}
	scannable, ok := table.(*iceberg.Table)
	if !ok {
		return nil, health, fmt.Errorf("%s is a %s table, not Iceberg", s.table, health.Format)
	}
	return scannable, health, nil
}
