// Command tablehealth prints the health of an Iceberg, Hudi or Delta table.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/slipway/slipway/catalog"
	"github.com/slipway/slipway/catalog/auto"
	"github.com/slipway/slipway/examples/internal/terminal"
	"github.com/slipway/slipway/launch"
)

const usage = `Usage: tablehealth [flags] PATH
       tablehealth [flags] --conf KEY=VALUE... TABLE

Prints how fragmented an Iceberg, Hudi or Delta table is. PATH is the table's
folder, local or on s3:// or hdfs://, or an Iceberg metadata file. TABLE is a name
as in Spark SQL, in a catalog that Spark's settings define:

  tablehealth --conf spark.hadoop.hive.metastore.uris=thrift://host:9083 db.events

The exit status is 0 if the table was read, 1 if a server was unavailable or
refused, and 2 for bad usage or a table that is missing, corrupt or unsupported.

Flags:
`

type options struct {
	json       bool
	partitions int
	timeout    time.Duration
	properties string
	siteDir    string
	conf       []launch.Setting
	table      string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	status := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (status int) {
	o, err := parseFlags(args, stdout)
	if err == nil {
		err = report(ctx, o, stdout)
	}
	if err == nil || errors.Is(err, flag.ErrHelp) {
		return 0
	}
	fmt.Fprintln(stderr, "tablehealth:", terminal.Printable(err.Error()))
	for _, notTheInput := range []error{catalog.ErrUnavailable, os.ErrPermission, context.DeadlineExceeded, context.Canceled} {
		if errors.Is(err, notTheInput) {
			return 1
		}
	}
	return 2
}

func parseFlags(args []string, stdout io.Writer) (o options, _ error) {
	flags := flag.NewFlagSet("tablehealth", flag.ContinueOnError)
	flags.BoolVar(&o.json, "json", false, "print all figures as JSON")
	flags.IntVar(&o.partitions, "partitions", 10, "list the `N` partitions with the most small files")
	flags.DurationVar(&o.timeout, "timeout", 10*time.Minute, "give up after this long")
	flags.StringVar(&o.properties, "properties-file", "", "read Spark's settings from `FILE`, such as spark-defaults.conf")
	flags.StringVar(&o.siteDir, "site-dir", os.Getenv("HADOOP_CONF_DIR"), "read core-site.xml, hdfs-site.xml and hive-site.xml in `DIR`, by default $HADOOP_CONF_DIR")
	malformed := false // flag's own error would quote the value, which may be a secret
	flags.Func("conf", "one of Spark's settings, as `KEY=VALUE`; may be repeated", func(setting string) error {
		key, value, ok := strings.Cut(setting, "=")
		o.conf, malformed = append(o.conf, launch.Setting{Key: key, Value: value}), malformed || !ok
		return nil
	})
	switch err := terminal.Parse(flags, args, usage, stdout); {
	case err != nil:
		return o, err
	case malformed:
		return o, errors.New("--conf takes KEY=VALUE")
	case o.partitions < 0 || o.timeout <= 0:
		return o, errors.New("--partitions must not be negative, and --timeout must be positive")
	case flags.NArg() != 1 || flags.Arg(0) == "":
		return o, errors.New("give one path or table, after the flags; see --help")
	}
	o.table = flags.Arg(0)
	return o, nil
}

// settings returns Spark's settings, and the table as [auto.Locate] wants it.
func (o options) settings() (conf map[string]string, table string, err error) {
	if conf, err = auto.ReadSiteFiles(o.siteDir); err != nil {
		return nil, "", fmt.Errorf("--site-dir or $HADOOP_CONF_DIR: %w", err)
	}
	var job launch.Job
	if o.properties != "" {
		if job.Settings, err = launch.ReadProperties(o.properties); err != nil {
			return nil, "", err
		}
	}
	job.Settings = append(job.Settings, o.conf...)
	maps.Copy(conf, job.Conf())

	// What exists here is meant, whatever Hadoop's default file system is.
	if here, _ := os.Stat(o.table); here == nil {
		return conf, o.table, nil
	}
	if table = o.table; !strings.Contains(table, "/") {
		table = "./" + table
	}
	delete(conf, "spark.hadoop.fs.defaultFS")
	return conf, table, nil
}

func report(ctx context.Context, o options, out io.Writer) error {
	conf, name, err := o.settings()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, o.timeout)
	defer cancel()
	ctx, trace := catalog.WithTrace(ctx)
	table, err := auto.Load(ctx, conf, name, auto.Config{})
	if err != nil {
		return err
	}
	health, err := table.Health(ctx)
	if err != nil {
		return err
	}
	if !o.json {
		return printHealth(out, health, trace.Timings(), o.partitions)
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		catalog.Health
		Timings catalog.Timings `json:"timings"`
	}{health, trace.Timings()})
}
