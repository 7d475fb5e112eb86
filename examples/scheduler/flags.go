package main

import (
	"errors"
	"flag"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/examples/internal/terminal"
	"github.com/slipway/slipway/launch/compaction"
)

const usage = `Usage: SLIPWAY_DSN=clickhouse://host:9000/db scheduler [flags] SCRIPT...

Runs the spark-submit of each SCRIPT at an interval, and writes a record of every
run to the ClickHouse table slipway_runs. The DSN is a variable, since other
users of the host can read a command line.

On SIGTERM it starts nothing more, lets jobs end, and delivers their records.
The exit status is 0; 1 if records wait for the next start; or 2 for bad usage.

Flags:
`

type options struct {
	dsn, listen, nameServer, dir string
	scripts                      []string
	interval, drain              time.Duration

	tables          []string
	compactScript   string
	compactInterval time.Duration
	compaction      compaction.Config
	loadFile        string
}

func (o *options) parse(args []string, stdout io.Writer) error {
	flags := flag.NewFlagSet("scheduler", flag.ContinueOnError)
	flags.DurationVar(&o.interval, "every", time.Hour, "run each job at this `INTERVAL`")
	flags.DurationVar(&o.drain, "drain", time.Minute, "on SIGTERM, kill the jobs that still run after this `TIME`; their records then get as long again")
	flags.StringVar(&o.listen, "listen", "127.0.0.1:9464", "serve /metrics at this `ADDRESS`")
	flags.StringVar(&o.nameServer, "dns", "", "ask the name server at this `ADDRESS` for ClickHouse; by default the system's")
	flags.StringVar(&o.dir, "dir", "", "keep runs in this `FOLDER`; by default in the user's cache")
	flags.Func("compact", "compact this `TABLE`, a name or a path; may be repeated", func(name string) error {
		o.tables = append(o.tables, name)
		return nil
	})
	flags.StringVar(&o.compactScript, "compact-job", "", "take compaction's master, queue, jars and catalogs from this `SCRIPT`; by default the first")
	flags.DurationVar(&o.compactInterval, "compact-every", 24*time.Hour, "plan a compaction at this `INTERVAL`")
	flags.DurationVar(&o.compaction.Settle, "settle", 15*time.Minute, "leave out partitions that were written within this `TIME`; a negative one takes all")
	flags.StringVar(&o.loadFile, "load", "", "choose compaction's window by the past load in this CSV `FILE`, which is read for each plan")
	err := terminal.Parse(flags, args, usage, stdout)
	o.dsn, o.scripts = os.Getenv("SLIPWAY_DSN"), flags.Args()
	switch {
	case err != nil:
	case o.dsn == "":
		err = errors.New("set SLIPWAY_DSN; --help says more")
	case len(o.scripts) == 0:
		err = errors.New("give a script; --help says more")
	case slices.ContainsFunc(o.scripts, func(arg string) bool { return strings.HasPrefix(arg, "--") }):
		err = errors.New("flags go before the scripts")
	case o.interval <= 0 || o.compactInterval <= 0 || o.drain < 0:
		err = errors.New("--every and --compact-every must be above zero, and --drain not below")
	case o.tables == nil && o.loadFile+o.compactScript != "":
		err = errors.New("--load and --compact-job need --compact")
	case o.compactScript == "":
		o.compactScript = o.scripts[0]
	}
	os.Unsetenv("SLIPWAY_DSN") // or every job would inherit it
	return err
}
