package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/examples/internal/terminal"
	"github.com/slipway/slipway/launch"
	"github.com/slipway/slipway/launch/compaction"
)

const usage = `Usage: compact [flags] TABLE...

Prints a plan for compacting Iceberg, Hudi or Delta tables, and with --run runs it.
A TABLE is the path of its folder, or its name in a catalog of the job's.

The exit status is 0, also if there is nothing to do; 1 if a job fails or no window
fits; or 2 for bad usage or input.

Flags:
`

type options struct {
	run, json, verbose bool

	script   string
	settings []string // keys and values, in turn
	tables   []string
	loadFile string

	config     compaction.Config
	request    compaction.Request
	table      compaction.Table // what holds for each
	prometheus compaction.Prometheus

	malformed bool // one of the settings
}

func parseFlags(args []string, stdout io.Writer) (o options, _ error) {
	flags := flag.NewFlagSet("compact", flag.ContinueOnError)
	flags.BoolVar(&o.run, "run", false, "run the plan")
	flags.BoolVar(&o.json, "json", false, "print the plan and the report as JSON")
	flags.BoolVar(&o.verbose, "verbose", false, "also print each job's settings and statements")

	flags.StringVar(&o.script, "job", "", "take the master, jars and catalogs from the spark-submit in this `SCRIPT`")
	flags.Func("conf", "set a property of Spark, as `KEY=VALUE`; may be repeated", o.set)
	for name, key := range map[string]string{"master": "spark.master", "jars": "spark.jars", "packages": "spark.jars.packages", "queue": "spark.yarn.queue"} {
		flags.Func(name, "the `VALUE` of "+key, func(value string) error { return o.set(key + "=" + value) })
	}
	flags.Int64Var(&o.config.Queue.Max.MiB, "queue-mib", 0, "the YARN queue's memory in `MiB`; by default YARN is asked")
	flags.Int64Var(&o.config.Queue.Max.Cores, "queue-cores", 0, "the YARN queue's cores (`N`)")
	flags.IntVar(&o.config.Concurrency, "concurrency", 1, "run `N` jobs at once")

	flags.Int64Var(&o.config.SmallFiles, "small-files", 100, "compact a table with more than `N` small files")
	flags.Int64Var(&o.config.PartitionFiles, "partition-files", 5, "take its partitions with at least `N`")
	flags.DurationVar(&o.config.Settle, "settle", 15*time.Minute, "leave out partitions that were written within this `TIME`, such as 90m or 24h; 0 takes all")
	flags.Func("target", "the `SIZE` of a compacted file, such as 256m; by default the table's", size(&o.table.TargetFileSize))
	flags.Func("job-size", "the `SIZE` that one job rewrites at most (default 10g)", size(&o.config.MaxJobBytes))
	flags.Func("budget", "the `SIZE` that all jobs rewrite at most", size(&o.request.Budget))
	flags.Func("sort", "sort the rows by these `COLUMNS`, with commas between", list(&o.table.SortBy))
	flags.Func("zorder", "z-order the rows by these `COLUMNS`", list(&o.table.ZOrderBy))
	flags.BoolVar(&o.table.NoOtherWriter, "no-other-writer", false, "state that nothing else writes to the tables, so that Hudi needs no lock")

	flags.StringVar(&o.loadFile, "load", "", "read the cluster's past load from a CSV `FILE` of time, cpu and memory")
	flags.StringVar(&o.prometheus.URL, "prometheus", "", "or ask the Prometheus at this `URL`")
	flags.StringVar(&o.prometheus.CPU, "cpu-query", `1 - avg(rate(node_cpu_seconds_total{mode="idle"}[5m]))`, "its `QUERY` for the share of CPU in use")
	flags.StringVar(&o.prometheus.Memory, "memory-query", "1 - sum(node_memory_MemAvailable_bytes) / sum(node_memory_MemTotal_bytes)", "its `QUERY` for the share of memory in use")
	flags.Float64Var(&o.config.MaxLoad, "max-load", 0.5, "the `SHARE` of both under which the cluster is quiet, from 0 to 1")
	flags.Float64Var(&o.request.Pace, "pace", 1, "multiply the estimates by the `PACE` that an earlier run has reported")
	deadline := flags.String("deadline", "", "end before this `TIME`: the next 06:00, or 2026-03-29T06:00:00+02:00")
	zone := flags.String("zone", "Local", "the time `ZONE`, such as Europe/Berlin")

	err := terminal.Parse(flags, args, usage, stdout)
	if o.tables = flags.Args(); o.config.Settle == 0 {
		o.config.Settle = -1
	}
	switch {
	case err != nil:
	case o.malformed:
		err = errors.New(`--conf takes a key that begins with "spark.", an = and a value`)
	case len(o.tables) == 0:
		err = errors.New("give a table; --help says more")
	case slices.ContainsFunc(o.tables, func(arg string) bool { return strings.HasPrefix(arg, "--") }):
		err = errors.New("flags go before the tables")
	case o.config.SmallFiles == 0 || o.config.PartitionFiles == 0 || o.config.Concurrency == 0 || o.config.MaxLoad == 0 || o.request.Pace == 0:
		err = errors.New("--small-files, --partition-files, --concurrency, --max-load and --pace must be above 0")
	case o.loadFile != "" && o.prometheus.URL != "":
		err = errors.New("give only one of --load and --prometheus")
	default:
		if o.request.Location, err = time.LoadLocation(*zone); err == nil && *deadline != "" {
			o.request.Deadline, err = parseDeadline(*deadline, time.Now().In(o.request.Location))
		}
	}
	return o, err
}

func (o *options) set(pair string) error {
	key, value, ok := strings.Cut(pair, "=")
	o.settings, o.malformed = append(o.settings, key, value), o.malformed || !ok || !strings.HasPrefix(key, "spark.")
	return nil // flag would quote the value in its error, and that may be a secret
}

func size(to *int64) func(string) error {
	return func(text string) (err error) {
		if *to, err = launch.ParseBytes(strings.TrimSuffix(text, "iB"), 1); err == nil && *to == 0 {
			err = errors.New("want a size above zero")
		}
		return err
	}
}

func list(to *[]string) func(string) error {
	return func(text string) error {
		for item := range strings.SplitSeq(text, ",") {
			*to = append(*to, strings.TrimSpace(item))
		}
		return nil
	}
}

func parseDeadline(text string, now time.Time) (time.Time, error) {
	clock, err := time.Parse("15:04", text)
	if err != nil {
		if at, err := time.Parse(time.RFC3339, text); err == nil {
			return at, nil
		}
		return time.Time{}, fmt.Errorf("--deadline %q is not a time such as 06:00 or 2026-03-29T06:00:00+02:00", text)
	}
	for day := now.Day(); ; day++ {
		if at := time.Date(now.Year(), now.Month(), day, clock.Hour(), clock.Minute(), 0, 0, now.Location()); at.After(now) {
			return at, nil
		}
	}
}

// job returns what every job starts from.
func (o options) job() (job launch.Job, _ error) {
	if o.script != "" {
		script, err := launch.ReadScript(o.script)
		if err == nil {
			job, err = launch.ParseScript(script)
		}
		if err != nil {
			return job, err
		}
	}
	for pair := range slices.Chunk(o.settings, 2) {
		job.Set(pair[0], pair[1])
	}
	return job, nil
}
