package advisor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/launch"
)

// A Severity is how much a finding matters.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // the job will fail, or give wrong results
	Warning Severity = "warning" // a setting does nothing or does harm, or a run has suffered
	Info    Severity = "info"    // a suggestion
)

func (s Severity) rank() int { return slices.Index([]Severity{Error, Warning, Info}, s) }

// A Finding is one thing that a rule has found. It holds no secret.
type Finding struct {
	Rule     string          `json:"rule"`
	Severity Severity        `json:"severity"`
	Key      string          `json:"key"` // the property, if it is about one
	Pos      launch.Position `json:"position,omitzero"`
	Message  string          `json:"message"`
	Evidence string          `json:"evidence"`
	Source   string          `json:"source"`
	Fix      []Edit          `json:"fix,omitempty"`

	// Round is above zero if it shows only once the fixes of earlier rounds are made.
	Round int `json:"round,omitempty"`
}

// String returns the finding as a few lines for people.
func (f Finding) String() string {
	var out strings.Builder
	if f.Pos != (launch.Position{}) {
		fmt.Fprintf(&out, "%s: ", f.Pos)
	}
	if fmt.Fprintf(&out, "%s", f.Severity); f.Round > 0 {
		out.WriteString(", after the other fixes")
	}
	fmt.Fprintf(&out, ": %s [%s]", f.Message, f.Rule)
	detail := func(label, text string) {
		if text != "" {
			fmt.Fprintf(&out, "\n    %-8s%s", label+":", strings.ReplaceAll(text, "\n", "\n            "))
		}
	}
	detail("seen", f.Evidence)
	for _, edit := range f.Fix {
		detail("fix", edit.String())
	}
	detail("source", f.Source)
	return out.String()
}

// A Report is what the rules have found, gravest first.
type Report struct {
	Findings []Finding `json:"findings"`
	NotRun   []NotRun  `json:"not_run,omitempty"`
}

// NotRun is a rule that lacked its input.
type NotRun struct {
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
}

// Has reports whether the job has a finding of this severity as it is, before any fix.
func (r Report) Has(severity Severity) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity == severity && f.Round == 0 })
}

// String returns the report for people.
func (r Report) String() string {
	var out strings.Builder
	counts := map[Severity]int{}
	for _, f := range r.Findings {
		fmt.Fprintf(&out, "%s\n\n", f)
		counts[f.Severity]++
	}
	var reasons []string
	rules := map[string][]string{}
	for _, n := range r.NotRun {
		if rules[n.Reason] = append(rules[n.Reason], n.Rule); len(rules[n.Reason]) == 1 {
			reasons = append(reasons, n.Reason)
		}
	}
	for _, reason := range reasons {
		fmt.Fprintf(&out, "not run, since %s: %s\n", reason, strings.Join(rules[reason], ", "))
	}
	fmt.Fprintf(&out, "errors: %d, warnings: %d, suggestions: %d", counts[Error], counts[Warning], counts[Info])
	return out.String()
}
