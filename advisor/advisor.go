package advisor

import (
	"cmp"
	"slices"

	"github.com/slipway/slipway/catalog"
	"github.com/slipway/slipway/launch"
)

// Input is what is known of a job. Only Job is required.
type Input struct {
	// Job has its Defaults too if it comes from [launch.Launcher.Resolve].
	Job launch.Job

	// Spark is what will run the job.
	Spark launch.Installation

	// Tables are the tables that the job reads.
	Tables []catalog.Health
}

// A Rule looks for one kind of mistake.
type Rule struct {
	// ID is stable, so that findings can be counted and filtered by it.
	ID string

	// Doc says what the rule looks for.
	Doc string

	// Source is the upstream code or document that the rule rests on.
	Source string

	// Run returns the rule's findings, whose Rule and Source are filled in for
	// it. An error says why it could not run.
	Run func(Input) ([]Finding, error)
}

// Rules returns the standard rules.
func Rules() []Rule {
	return []Rule{
		brokenContinuation, optionAfterApp, skippedCommand,
		droppedKey, badMemory, exposedSecret,
		icebergRuntime, catalogTypeAndImpl,
		smallFiles,
	}
}

// Advise applies rules to a job, or the standard [Rules] if none is given. It
// does no I/O.
func Advise(in Input, rules ...Rule) Report {
	if len(rules) == 0 {
		rules = Rules()
	}
	report := Report{Findings: []Finding{}}
	for _, rule := range rules {
		findings, err := rule.Run(in)
		if err != nil {
			report.NotRun = append(report.NotRun, NotRun{rule.ID, err.Error()})
		}
		for _, f := range findings {
			f.Rule, f.Source = rule.ID, rule.Source
			report.Findings = append(report.Findings, f)
		}
	}
	slices.SortStableFunc(report.Findings, func(a, b Finding) int {
		return cmp.Or(slices.Index(severities, a.Severity)-slices.Index(severities, b.Severity),
			cmp.Compare(a.Pos.File, b.Pos.File), a.Pos.Line-b.Pos.Line)
	})
	return report
}

// about starts a finding on a setting.
func about(s launch.Setting, severity Severity, message string, fix ...Edit) Finding {
	return Finding{Severity: severity, Key: s.Key, Pos: s.Pos, Message: message, Evidence: s.String(), Fix: fix}
}

// removal returns the fix that drops a setting, unless a file gives it.
func removal(s launch.Setting) []Edit {
	if s.Flag == "" {
		return nil
	}
	return []Edit{{Key: s.Key, Remove: true}}
}
