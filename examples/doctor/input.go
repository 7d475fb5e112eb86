package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/slipway/slipway/advisor"
	"github.com/slipway/slipway/examples/internal/terminal"
	"github.com/slipway/slipway/launch"
	"github.com/slipway/slipway/launch/auto"
)

func hasExtension(file, ext string) bool { return strings.EqualFold(filepath.Ext(file), ext) }

func isScript(file string) bool {
	return file != "" && !hasExtension(file, ".conf") && !hasExtension(file, ".properties")
}

func readInput(ctx context.Context, o options, stderr io.Writer) (in advisor.Input, err error) {
	in = o.given
	if in.Job, in.Options, err = readJob(o.file); err != nil {
		return in, err
	}
	if o.codeOptions != "" {
		more, err := launch.ReadProperties(o.codeOptions)
		if err != nil {
			return in, err
		}
		in.Options = append(in.Options, more...)
	}
	if in.Run, err = readRun(ctx, in.Job, o.eventLog); err != nil {
		return in, err
	}
	if o.file != "" || in.Run == nil && o.logs == nil { // this host's Spark says nothing of a run alone
		if err := resolve(&in); err != nil {
			fmt.Fprintln(stderr, "doctor: going on without the job's defaults:", terminal.Printable(err.Error()))
		}
	}
	err = readTables(ctx, &in, o.tables)
	return in, err
}

func readTables(ctx context.Context, in *advisor.Input, paths []string) error {
	for _, path := range paths {
		table, err := auto.LoadTable(ctx, in.Job, path)
		if err != nil {
			return err
		}
		health, err := table.Health(ctx)
		if err != nil {
			return err
		}
		in.Tables = append(in.Tables, health)
	}
	return nil
}

func readJob(file string) (job launch.Job, inCode []launch.Setting, _ error) {
	if file == "" {
		return job, nil, nil
	}
	if isScript(file) {
		script, err := launch.ReadScript(file)
		if err == nil {
			job, err = launch.ParseScript(script)
		}
		return job, nil, err
	}
	settings, err := launch.ReadProperties(file)
	for _, s := range settings {
		if hasExtension(file, ".conf") || strings.HasPrefix(s.Key, "spark.") {
			job.Settings = append(job.Settings, s)
		} else {
			inCode = append(inCode, s)
		}
	}
	return job, inCode, err
}

// resolve adds the Spark that is installed here, with its defaults, unless the job is
// meant for another. Then only a --properties-file gives it defaults.
func resolve(in *advisor.Input) error {
	launcher, err := launch.New(launch.Config{})
	if err != nil {
		return err
	}
	job, spark, err := launcher.Resolve(in.Job)
	if spark.Home != "" && cmp.Or(in.Spark.Version, spark.Version) == spark.Version {
		spark.Scala, spark.Java = cmp.Or(in.Spark.Scala, spark.Scala), cmp.Or(in.Spark.Java, spark.Java)
		in.Job, in.Spark = job, spark
		return err
	}
	if file, ok := in.Job.Flag("--properties-file"); ok {
		in.Job.Defaults, err = launch.ReadProperties(in.Job.Path(file))
		return err
	}
	return nil
}

// preflight returns the checks that fail or warn as findings, with the check's name as the key.
func preflight(ctx context.Context, job launch.Job) (findings []advisor.Finding, err error) {
	cfg := auto.Config()
	if cfg.Dir, err = os.MkdirTemp("", "doctor-"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(cfg.Dir)
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt) // so that no ticket is left in it
	defer stop()
	launcher, err := launch.New(cfg)
	if err != nil {
		return nil, err
	}
	verdicts, err := launcher.Preflight(ctx, job)
	if _, refused := errors.AsType[*launch.RefusedError](err); refused {
		err = nil
	}
	for _, v := range verdicts {
		if severity, ok := map[launch.Status]advisor.Severity{launch.Failed: advisor.Error, launch.Warned: advisor.Warning}[v.Status]; ok {
			findings = append(findings, advisor.Finding{
				Rule: "preflight", Severity: severity, Key: v.Check, Source: "Slipway, launch/checks",
				Message: strings.TrimSuffix(v.Detail+". "+v.Remedy, ". "), Evidence: "the check " + v.Check + " has " + string(v.Status),
			})
		}
	}
	return findings, errors.Join(err, launcher.Close(ctx))
}
