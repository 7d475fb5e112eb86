// Command doctor says what is wrong with a Spark job before it runs, why a run
// failed, or where its time went.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/advisor"
	"github.com/slipway/slipway/advisor/eventlog"
	"github.com/slipway/slipway/examples/internal/terminal"
	"github.com/slipway/slipway/launch"
)

const usage = `Usage: doctor [flags] [FILE]

Says what is wrong with a Spark job, why a run failed (--log), or where its time
went (--event-log). With those two, FILE is optional. The end of FILE's name tells what it holds:

  .conf        Spark's settings, as in spark-defaults.conf
  .properties  those, and options that the application's code sets
  any other    a shell script that calls spark-submit, which is not run

It opens no connection without --preflight, except to a --table or an --event-log
that is not local.
The exit status is 0, or 1 if a finding is an error, or 2 for bad usage or input.

Flags:
`

type options struct {
	json, fix, preflight, recommend bool

	file, codeOptions, eventLog, baseline string
	tables, logs                          []string
	given                                 advisor.Input // what the flags say of Spark, the queue and findings to suppress
}

func main() {
	os.Exit(run(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (status int) {
	var report advisor.Report
	o, err := parseFlags(args, stdout)
	if err == nil {
		report, err = examine(ctx, o, stdout, stderr)
	}
	switch {
	case err != nil && !errors.Is(err, flag.ErrHelp):
		fmt.Fprintln(stderr, "doctor:", terminal.Printable(err.Error()))
		return 2
	case report.Has(advisor.Error):
		return 1
	}
	return 0
}

func parseFlags(args []string, stdout io.Writer) (o options, _ error) {
	flags := flag.NewFlagSet("doctor", flag.ContinueOnError)
	flags.BoolVar(&o.json, "json", false, "print JSON")
	flags.BoolVar(&o.fix, "fix", false, "print the fixed script, and the findings on standard error")
	flags.BoolVar(&o.preflight, "preflight", false, "also check the job's files, catalogs, ticket and queue")
	flags.BoolVar(&o.recommend, "recommend", false, "print settings to start from, instead of findings; FILE is optional")
	flags.StringVar(&o.codeOptions, "options", "", "read what the application's code sets from the properties in `FILE`")
	flags.Func("log", "diagnose a failed run from its log in `FILE`, or - for standard input; may be repeated", appendTo(&o.logs))
	flags.StringVar(&o.eventLog, "event-log", "", "examine a run by its event log at `PATH`")
	flags.StringVar(&o.baseline, "compare", "", "compare that run with an earlier one, whose event log is at `PATH`")
	flags.Func("spark-version", "the `VERSION` of Spark, by default the installed one", version(&o.given.Spark.Version))
	flags.Func("scala-version", "the `VERSION` of Scala", version(&o.given.Spark.Scala))
	flags.Func("java-version", "the feature release of Java, such as 17 (`N`)", count(&o.given.Spark.Java))
	flags.Func("queue-mib", "the YARN queue's memory in all, in `MiB`", count(&o.given.Queue.Max.MiB))
	flags.Func("queue-cores", "the YARN queue's cores in all (`N`)", count(&o.given.Queue.Max.Cores))
	flags.Func("container-mib", "the queue's largest container, in `MiB`", count(&o.given.Queue.Container.MiB))
	flags.Func("table", "the `PATH` of a table that the job reads; may be repeated", appendTo(&o.tables))
	flags.Func("suppress", "drop the findings of a `RULE`, or of RULE:KEY; may be repeated", appendTo(&o.given.Suppress))
	err := terminal.Parse(flags, args, usage, stdout)
	if o.file = flags.Arg(0); err == nil && flags.NArg() > 1 { // flags may follow the file
		if err = terminal.Parse(flags, flags.Args()[1:], usage, stdout); err == nil && flags.NArg() > 0 {
			err = errors.New("give only one file")
		}
	}
	switch {
	case err != nil:
	case o.baseline != "" && o.eventLog == "":
		err = errors.New("--compare needs --event-log")
	case o.logs != nil && hasExtension(o.file, ".log"):
		err = errors.New("give each log a --log of its own")
	case o.file == "" && o.codeOptions == "" && !o.recommend && o.logs == nil && o.eventLog == "":
		err = errors.New("give a script, a properties file, --log or --event-log; --help says more")
	case o.preflight && o.file == "":
		err = errors.New("--preflight needs a job's file")
	case slices.ContainsFunc(o.given.Suppress, isNoRule) && o.logs == nil:
		err = errors.New("--suppress takes the id of a rule; docs/rules.md lists them")
	case o.fix && (o.recommend || !isScript(o.file)):
		err = errors.New("--fix needs a script, and no --recommend. For a properties file, each finding gives its edit")
	}
	return o, err
}

func isNoRule(suppressed string) bool {
	id, _, _ := strings.Cut(suppressed, ":")
	return !slices.ContainsFunc(advisor.Rules(), func(r advisor.Rule) bool { return r.ID == id })
}

func version(to *string) func(string) error {
	return func(text string) error {
		if *to = text; !regexp.MustCompile(`^\d+\.\d+`).MatchString(text) {
			return errors.New("want numbers with dots between them, such as 3.5.5")
		}
		return nil
	}
}

func count[T int | int64](to *T) func(string) error {
	return func(text string) error {
		if _, err := fmt.Sscanf(text+"\n", "%d\n", to); err != nil || *to < 1 {
			return errors.New("want a whole number above zero")
		}
		return nil
	}
}

func appendTo(list *[]string) func(string) error {
	return func(text string) error {
		*list = append(*list, text)
		return nil
	}
}

// A result is what doctor prints.
type result struct {
	advisor.Report
	Run        *runSummary          `json:"run,omitempty"`
	Comparison *eventlog.Comparison `json:"comparison,omitempty"`
}

func examine(ctx context.Context, o options, stdout, stderr io.Writer) (report advisor.Report, _ error) {
	in, err := readInput(ctx, o, stderr)
	if err != nil {
		return report, err
	}
	if o.recommend {
		return report, recommend(in, o.json, stdout)
	}
	if report, err = findings(ctx, o, in); err != nil {
		return report, err
	}
	r := result{Report: report, Run: summarize(in.Run)}
	if baseline, err := readRun(ctx, in.Job, o.baseline); err != nil {
		return report, err
	} else if baseline != nil {
		r.Comparison = new(eventlog.Compare(baseline, in.Run))
	}
	if o.fix {
		if err := printFixed(o.file, report.Apply(in.Job), stdout); err != nil {
			return report, err
		}
		stdout = stderr
	}
	if o.json {
		return report, json.NewEncoder(stdout).Encode(r)
	}
	var text strings.Builder
	if in.Run != nil {
		drawRun(&text, in.Run)
	}
	if r.Comparison != nil {
		fmt.Fprintf(&text, "%s\n\n", r.Comparison)
	}
	if o.logs != nil && len(report.Findings) == 0 && o.given.Suppress == nil {
		text.WriteString("The log shows no failure. A driver that is killed, or that exits by itself, may leave no trace there.\n")
	}
	_, err = fmt.Fprintln(stdout, terminal.Printable(text.String()+report.String()))
	return report, err
}

// findings returns the cause of a failure if the logs show one. Advice on the job would bury that.
func findings(ctx context.Context, o options, in advisor.Input) (report advisor.Report, err error) {
	if o.logs != nil {
		report, err = diagnose(in, o.logs)
	}
	if hasMore := o.file != "" || o.codeOptions != "" || in.Run != nil; err == nil && hasMore && !report.Has(advisor.Error) {
		advice := advisor.Advise(in)
		report = advisor.Report{Findings: append(advice.Findings, report.Findings...), NotRun: advice.NotRun}
	}
	if o.preflight && err == nil {
		var found []advisor.Finding
		found, err = preflight(ctx, in.Job)
		report.Findings = slices.Insert(report.Findings, 0, found...)
	}
	return report, err
}

func printFixed(file string, job launch.Job, stdout io.Writer) error {
	script, err := launch.ReadScript(file)
	if err != nil {
		return err
	}
	fixed, err := script.Rewrite(job)
	if err == nil {
		_, err = io.WriteString(stdout, fixed)
	}
	return err
}

func recommend(in advisor.Input, asJSON bool, stdout io.Writer) error {
	settings, err := advisor.Recommend(in)
	if err != nil {
		return err
	}
	if asJSON {
		return json.NewEncoder(stdout).Encode(map[string]any{"settings": settings})
	}
	for _, s := range settings {
		if _, err := fmt.Fprintf(stdout, "# %s\n%s %s\n", s.Reason, s.Key, s.Value); err != nil {
			return err
		}
	}
	return nil
}
