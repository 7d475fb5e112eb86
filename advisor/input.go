package advisor

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/launch"
)

// These are the questions that many rules ask of their input.

var errNoSpark = errors.New("the version of Spark is not known")

// A value is a setting of the job, or an option in its code.
type value struct {
	launch.Setting
	inCode bool
}

func (v value) text() string     { return strings.TrimSpace(v.Value) }
func (v value) is(s string) bool { return strings.EqualFold(v.text(), s) }
func (v value) set() bool        { return v.Key != "" }

func (v value) number() (int64, bool) {
	n, err := strconv.ParseInt(v.text(), 10, 64)
	return n, err == nil
}

// settings returns those that are in effect, except any that only running a script could give.
func (in Input) settings() (known []value) {
	for _, s := range in.Job.Effective() {
		if in.Job.Knows(s.Key) && in.Job.Knows(s.Value) {
			known = append(known, value{Setting: s})
		}
	}
	return known
}

func (in Input) setting(key string) value {
	if s, ok := in.Job.Lookup(key); ok && in.Job.Knows(s.Value) {
		return value{Setting: s}
	}
	return value{}
}

func (in Input) has(key string) bool {
	_, ok := in.Job.Lookup(key)
	return ok
}

// mayBe reports whether a setting has a value, or one that only running a script could give.
func (in Input) mayBe(key, text string) bool {
	return in.setting(key).is(text) || in.has(key) && !in.setting(key).set()
}

// option returns the last of those in the code with one of these keys, in any case.
func (in Input) option(keys ...string) value {
	for _, s := range slices.Backward(in.Options) {
		if slices.ContainsFunc(keys, func(key string) bool { return strings.EqualFold(key, s.Key) }) {
			return value{s, true}
		}
	}
	return value{}
}

// hudi returns Hudi's keys from wherever it takes them. The code has the last word.
func (in Input) hudi() map[string]value {
	all := map[string]value{}
	for _, v := range in.settings() {
		if key := strings.TrimPrefix(strings.TrimPrefix(v.Key, "spark."), "hadoop."); strings.HasPrefix(key, "hoodie.") {
			all[key] = v
		}
	}
	for i, arg := range in.Job.Args {
		if key, text, _ := strings.Cut(arg, "="); i > 0 && in.Job.Args[i-1] == "--hoodie-conf" && in.Job.Knows(arg) {
			all[key] = value{Setting: launch.Setting{Flag: "--hoodie-conf", Key: key, Value: text, Pos: in.Job.Pos}}
		}
	}
	for _, s := range in.Options {
		if strings.HasPrefix(s.Key, "hoodie.") {
			all[s.Key] = value{s, true}
		}
	}
	return all
}

// libraries returns the job's and the installation's of one name.
func (in Input) libraries(name string) []launch.Library {
	return slices.DeleteFunc(slices.Concat(in.Job.Libraries(), in.Spark.Libraries), func(l launch.Library) bool { return l.Name != name })
}

// versionOf returns that of a library, or else nothing.
func (in Input) versionOf(name string) string {
	if found := in.libraries(name); len(found) > 0 {
		return found[0].Version
	}
	return ""
}

// finding starts one about a value.
func (v value) finding(severity Severity, message string, fix ...Edit) Finding {
	shown := v.Setting
	if shown.Flag == "--hoodie-conf" { // which no edit reaches
		shown.Flag, fix = "", nil
	}
	return Finding{Severity: severity, Key: v.Key, Pos: v.Pos, Message: message, Evidence: shown.String(), Fix: fix}
}

func (v value) to(text string) Edit { return Edit{Op: Set, Key: v.Key, Value: text, InCode: v.inCode} }

func (v value) replacing(old, text string) Edit {
	return Edit{Op: Replace, Key: v.Key, Old: old, Value: text, InCode: v.inCode}
}

// removal and renaming give no fix for a line of a file that the job only reads.
func (in Input) removal(v value) []Edit { return in.ownEdit(v, Edit{Op: Remove}) }

func (in Input) renaming(v value, key string) []Edit {
	right, _ := in.Job.Lookup(key)
	taken := slices.Contains(in.Job.Settings, right) // one in the defaults is what the job meant to override
	if v.inCode {
		taken = in.option(key).set()
	}
	if taken && !strings.EqualFold(key, v.Key) {
		return in.removal(v)
	}
	return in.ownEdit(v, Edit{Op: Rename, Value: key})
}

func (in Input) ownEdit(v value, e Edit) []Edit {
	if !v.inCode && !slices.Contains(in.Job.Settings, v.Setting) {
		return nil
	}
	e.Key, e.InCode = v.Key, v.inCode
	return []Edit{e}
}

func list(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

var numbers = regexp.MustCompile(`^(\d+)(?:\.(\d+))?(?:\.(\d+))?`)

// before reports whether a version is older than another. It is false if either is not known.
func before(version, other string) bool {
	a, b := numbers.FindStringSubmatch(version), numbers.FindStringSubmatch(other)
	for i := 1; a != nil && b != nil && i <= 3 && a[i] != "" && b[i] != ""; i++ {
		if x, y := atoi(a[i]), atoi(b[i]); x != y {
			return x < y
		}
	}
	return false
}

func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// line returns a version's first two numbers, such as 3.5.
func line(version string) string {
	if m := numbers.FindStringSubmatch(version); m != nil && m[2] != "" {
		return m[1] + "." + m[2]
	}
	return ""
}

// thousands writes a number as 412,238.
func thousands(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for at := len(digits) - 3; at > 0 && n > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}
