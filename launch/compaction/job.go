package compaction

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slipway/slipway/catalog"
	"github.com/slipway/slipway/launch"
	"github.com/slipway/slipway/launch/compaction/internal/driver"
)

// location returns the table's folder as a driver finds it, wherever that runs.
func (t *table) location() string {
	if location := t.Health.Location; !strings.Contains(location, ":") && !strings.HasPrefix(location, "/") {
		location, _ = filepath.Abs(location)
		return "file:" + filepath.ToSlash(location)
	}
	return t.Health.Location
}

// with returns a job with those of some settings that are Spark's.
func with(job launch.Job, conf map[string]string) launch.Job {
	for _, key := range slices.Sorted(maps.Keys(conf)) {
		if strings.HasPrefix(key, "spark.") {
			job.Set(key, conf[key])
		}
	}
	return job
}

// jobName is the same for all of a table's jobs, so that one which an earlier process has left running can be found.
func jobName(table string) string { return "compact " + table }

var extensions = map[catalog.Format]string{
	catalog.Iceberg: "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
	catalog.Hudi:    "org.apache.spark.sql.hudi.HoodieSparkSessionExtension",
	catalog.Delta:   "io.delta.sql.DeltaSparkSessionExtension",
}

// job returns the job for a piece, whose application is the jar at a path.
func (c *Compactor) job(p Piece, jar string) launch.Job {
	job := c.cfg.Job
	job.Settings = slices.DeleteFunc(slices.Clone(job.Settings), func(s launch.Setting) bool { return s.Flag == "--class" })
	job.Settings, job.App, job.Args = append(job.Settings, launch.Setting{Flag: "--class", Value: driver.Class}), "file:"+filepath.ToSlash(jar), nil
	conf := map[string]string{
		"spark.app.name": jobName(p.Table),

		// One format's parser can refuse another's statements.
		"spark.sql.extensions": extensions[p.Format],

		// A second attempt would find the first one's clustering pending, and call that done.
		"spark.yarn.maxAppAttempts": "1",

		// The statements are quoted for these.
		"spark.sql.variable.substitute": "false", "spark.sql.parser.escapedStringLiterals": "false",
	}
	switch session := job.Get(catalogKey + "spark_catalog"); p.Format {
	case catalog.Hudi:
		conf["spark.serializer"] = "org.apache.spark.serializer.KryoSerializer"
	case catalog.Delta:
		if !strings.Contains(session, "Delta") {
			conf[catalogKey+"spark_catalog"] = "org.apache.spark.sql.delta.catalog.DeltaCatalog"
		}
	}
	if zone := p.Conf[zoneKey]; zone != "" { // here, since the job's own options may hold secrets, which a plan must not
		for _, key := range []string{"spark.driver.extraJavaOptions", "spark.executor.extraJavaOptions"} {
			conf[key] = strings.TrimSpace(job.Get(key) + " -Duser.timezone=" + zone)
		}
	}
	maps.Copy(conf, p.Conf)
	return with(job, conf)
}

// steps returns what the driver does for a piece. health is the table's, as it is now.
func (c *Compactor) steps(p Piece, health catalog.Health) (steps driver.Steps) {
	if p.Format != catalog.Hudi {
		for _, statement := range p.Statements {
			steps.Run(statement)
		}
		return steps
	}
	own := ownClusterings(health, c.cfg.Owner)
	if p.Kind == Resume && own == nil {
		return nil
	}
	t := table{Table: Table{Health: health}}
	steps.OpenHudi(t.location())
	for _, key := range slices.Sorted(maps.Keys(p.Conf)) {
		if !strings.HasPrefix(key, "spark.") {
			steps.Set(key, p.Conf[key])
		}
	}
	checks, execute := p.Statements[:len(p.Statements)-1], p.Statements[len(p.Statements)-1]
	for _, statement := range checks {
		steps.Run(statement)
	}
	for _, clustering := range own {
		steps.Execute(execute, clustering.Instant)
	}
	if p.Kind == Rewrite {
		steps.Cluster(execute, c.cfg.Owner)
	}
	return steps
}
