package advisor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/launch"
)

// An Op is a kind of [Edit].
type Op string

// The kinds of edit. All but Set leave the old value where it is, so that a fix holds
// no secret.
const (
	Set     Op = "set"     // Key to Value
	Remove  Op = "remove"  // Key
	Rename  Op = "rename"  // Key to Value
	Replace Op = "replace" // Old with Value, within Key's value
	Append  Op = "append"  // Value to the list in Key

	Hoist  Op = "hoist"  // the --conf for Key from the application's arguments to Spark's
	Unglue Op = "unglue" // the words that a \ has stuck a space to
)

// An Edit is one change to a job, or to the options in its code.
type Edit struct {
	Op    Op     `json:"op"`
	Key   string `json:"key,omitempty"`
	Old   string `json:"old,omitempty"`
	Value string `json:"value,omitempty"`

	// InCode says that it is about one of [Input.Options].
	InCode bool `json:"in_code,omitempty"`
}

func (e Edit) String() string {
	text := map[Op]string{
		Set: fmt.Sprintf("set %s=%s", e.Key, e.Value), Remove: "remove " + e.Key, Rename: fmt.Sprintf("rename %s to %s", e.Key, e.Value),
		Replace: fmt.Sprintf("in %s, replace %s with %s", e.Key, e.Old, cmp.Or(e.Value, "nothing")), Append: fmt.Sprintf("add %s to %s", e.Value, e.Key),
		Hoist: fmt.Sprintf("move --conf %s before the application", e.Key), Unglue: "put each option on a line of its own",
	}[e.Op]
	if e.InCode {
		text += ", in the application's code"
	}
	return text
}

// edits returns those of all findings, in the order in which they must be made.
func (r Report) edits(inCode bool) (edits []Edit) {
	for _, f := range slices.SortedStableFunc(slices.Values(r.Findings), func(a, b Finding) int { return a.Round - b.Round }) {
		edits = append(edits, f.Fix...)
	}
	return slices.DeleteFunc(edits, func(e Edit) bool { return e.InCode != inCode })
}

// Apply returns the job with every fix made. Advising on that finds nothing more to
// fix. To take only some, filter Findings first.
func (r Report) Apply(job launch.Job) launch.Job {
	for _, e := range r.edits(false) {
		switch old := job.Get(e.Key); e.Op {
		case Set:
			job.Set(e.Key, e.Value)
		case Remove:
			job.Unset(e.Key)
		case Rename:
			job.Settings = e.apply(job.Settings)
		case Replace:
			if e.replace(old) == "" && !slices.ContainsFunc(job.Defaults, func(s launch.Setting) bool { return s.Key == e.Key }) {
				job.Unset(e.Key)
			} else if strings.Contains(old, e.Old) {
				job.Set(e.Key, e.replace(old))
			}
		case Append:
			if !slices.Contains(list(old), e.Value) {
				job.Set(e.Key, strings.Trim(old+","+e.Value, ", "))
			}
		case Hoist:
			job = hoist(job, e.Key)
		case Unglue:
			job, _ = unglue(job)
		}
	}
	return job
}

// ApplyOptions is [Report.Apply] for [Input.Options].
func (r Report) ApplyOptions(options []launch.Setting) []launch.Setting {
	for _, e := range r.edits(true) {
		options = e.apply(options)
	}
	return options
}

func (e Edit) apply(settings []launch.Setting) (edited []launch.Setting) {
	found := false
	for _, s := range settings {
		if s.Key == e.Key {
			switch found = true; e.Op {
			case Remove:
				continue
			case Rename:
				s.Key = e.Value
			case Replace:
				s.Value = e.replace(s.Value)
			default:
				s.Value = e.Value
			}
		}
		edited = append(edited, s)
	}
	if !found && e.Op == Set {
		edited = append(edited, launch.Setting{Key: e.Key, Value: e.Value})
	}
	return edited
}

func (e Edit) replace(text string) string {
	return strings.TrimSpace(strings.Replace(text, e.Old, e.Value, 1))
}

func hoist(job launch.Job, key string) launch.Job {
	for i := 1; i < len(job.Args); i++ {
		if text, ok := strings.CutPrefix(job.Args[i], key+"="); ok && job.Args[i-1] == "--conf" {
			job.Args = slices.Delete(slices.Clone(job.Args), i-1, i+1)
			job.Set(key, text)
			i--
		}
	}
	return job
}

// unglue reads the command again as it was before it was pasted.
func unglue(job launch.Job) (_ launch.Job, ok bool) {
	var words []string
	for _, word := range append([]string{job.App}, job.Args...) {
		if trimmed := strings.TrimLeft(word, " "); trimmed != "" || word == "" {
			words = append(words, trimmed)
		}
	}
	rest, err := launch.ParseArgs(words)
	if err != nil {
		return job, false
	}
	for i := range rest.Settings {
		rest.Settings[i].Pos = job.Pos
	}
	job.Settings, job.App, job.Args = slices.Concat(job.Settings, rest.Settings), rest.App, rest.Args
	return job, true
}
