package advisor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/launch"
)

var brokenContinuation = Rule{
	ID:     "broken-continuation",
	Doc:    "A backslash that is followed by a space, as in a command pasted onto one line, or options on a line of their own.",
	Source: "POSIX Shell Command Language, 2.2.1 Escape Character",
	Run: func(in Input) ([]Finding, error) {
		var findings []Finding
		if app := in.Job.App; strings.HasPrefix(app, " ") {
			option, _, _ := strings.Cut(app, "=")
			findings = append(findings, Finding{
				Severity: Error, Pos: in.Job.Pos, Evidence: fmt.Sprintf("the application is %q", option),
				Message: `a \ is followed by a space instead of a line break, so the space sticks to the next word, ` +
					`which spark-submit takes for the application. Restore the line breaks, or drop the backslashes`,
			})
		}
		for _, c := range in.Job.Skipped {
			if option, _, _ := strings.Cut(c.Name, "="); strings.HasPrefix(option, "--") {
				findings = append(findings, Finding{
					Severity: Error, Pos: c.Pos, Evidence: "a line begins with " + option,
					Message: `this line is a command of its own, and never reaches spark-submit. End the line before it with a \`,
				})
			}
		}
		return findings, nil
	},
}

var optionAfterApp = Rule{
	ID:     "option-after-application",
	Doc:    "A --conf for Spark that stands after the application.",
	Source: "Spark, SparkSubmitOptionParser.parse",
	Run: func(in Input) ([]Finding, error) {
		var findings []Finding
		args := in.Job.Args
		for i := 1; i < len(args) && !strings.HasPrefix(in.Job.App, " "); i++ {
			if key, value, _ := strings.Cut(args[i], "="); args[i-1] == "--conf" && strings.HasPrefix(key, "spark.") {
				findings = append(findings, about(launch.Setting{Flag: "--conf", Key: key, Value: value, Pos: in.Job.Pos}, Warning,
					"everything after the application goes to it, not to Spark. Move this --conf before it"))
			}
		}
		return findings, nil
	},
}

var skippedCommand = Rule{
	ID:     "skipped-command",
	Doc:    "Commands in the job's script other than spark-submit.",
	Source: "Slipway, launch.ParseScript",
	Run: func(in Input) ([]Finding, error) {
		skipped := slices.DeleteFunc(slices.Clone(in.Job.Skipped), func(c launch.Command) bool { return strings.HasPrefix(c.Name, "--") })
		if len(skipped) == 0 {
			return nil, nil
		}
		var list []string
		for _, c := range skipped {
			list = append(list, fmt.Sprintf("%s (line %d)", c.Name, c.Pos.Line))
		}
		return []Finding{{
			Severity: Info, Pos: skipped[0].Pos, Evidence: strings.Join(list, ", "),
			Message: "a launch runs only the script's spark-submit. If the job needs its other commands, run them first",
		}}, nil
	},
}
