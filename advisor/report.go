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
	Warning Severity = "warning" // a setting does nothing, or does harm
	Info    Severity = "info"    // a suggestion
)

var severities = []Severity{Error, Warning, Info}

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
}

// An Edit sets or removes one property of a job.
type Edit struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Remove bool   `json:"remove,omitempty"`
}

func (e Edit) String() string {
	if e.Remove {
		return "remove " + e.Key
	}
	return fmt.Sprintf("set %s=%s", e.Key, e.Value)
}

// String returns the finding as a few lines for people.
func (f Finding) String() string {
	var out strings.Builder
	if f.Pos != (launch.Position{}) {
		fmt.Fprintf(&out, "%s: ", f.Pos)
	}
	fmt.Fprintf(&out, "%s: %s [%s]\n    seen:   %s\n", f.Severity, f.Message, f.Rule, f.Evidence)
	for _, edit := range f.Fix {
		fmt.Fprintf(&out, "    fix:    %s\n", edit)
	}
	fmt.Fprintf(&out, "    source: %s", f.Source)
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

// Has reports whether there is a finding of this severity.
func (r Report) Has(severity Severity) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity == severity })
}

// Apply returns the job with every fix made. To take only some, filter Findings
// first.
func (r Report) Apply(job launch.Job) launch.Job {
	for _, f := range r.Findings {
		for _, edit := range f.Fix {
			if edit.Remove {
				job.Unset(edit.Key)
			} else {
				job.Set(edit.Key, edit.Value)
			}
		}
	}
	return job
}
