package launch

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/textfile"
	"github.com/slipway/slipway/launch/internal/shell"
)

// Rewrite returns the script's text, changed so that it gives spark-submit the options and
// arguments of job, which is its own job with some edits. Everything else stays, but that
// lines end in \n.
//
// No variable is ever replaced with its value. An option that comes from one is changed where
// its text stands in the script, and is an error unless there is exactly one such place.
func (s Script) Rewrite(job Job) (string, error) {
	s.Text = textfile.Clean(s.Text)
	old, words, err := parseScript(s)
	if err != nil {
		return "", err
	}
	if slices.Equal(old.Arguments(), job.Arguments()) {
		return s.Text, nil
	}
	refuse := func(pos Position, why string) (string, error) {
		return "", fmt.Errorf("launch: %w", pos.errorf("%s: make that edit by hand", why))
	}
	if pos := Position(words[0].Pos); pos.File != cmp.Or(s.Name, "script") {
		return refuse(pos, "spark-submit is in a file that the script only reads")
	}
	for _, change := range changesBehindVariables(s.Text, passagesOf(old, words), old, job) {
		var ok bool
		if s.Text, ok = change.makeIn(s.Text); !ok {
			return refuse(change.old.Pos, cmp.Or(change.old.Key, change.old.Flag)+" comes from a variable, and its text is not in one place in the script")
		}
	}
	if old, words, err = parseScript(s); err == nil {
		var ok bool
		s.Text, ok = splice(s.Text, passagesOf(old, words), job)
		if again, err := ParseScript(s); ok && err == nil && slices.Equal(again.Arguments(), job.Arguments()) {
			return s.Text, nil
		}
	}
	return refuse(job.Pos, "a change falls among words that come from a variable")
}

// A passage is a stretch of a script, and the items that it gives. An array gives many.
type passage struct {
	from, to int
	items    [][]string
	words    []shell.Word
}

func (p passage) expands(text string) bool { return strings.ContainsAny(text[p.from:p.to], "$`*?~") }

// items returns each option with its value, then the application, then each argument.
func (j Job) items() (items [][]string) {
	for _, s := range j.Settings {
		items = append(items, s.args())
	}
	return slices.AppendSeq(items, slices.Chunk(append([]string{j.App}, j.Args...), 1))
}

func passagesOf(job Job, words []shell.Word) (passages []passage) {
	for _, item := range job.items() {
		n := len(item)
		if strings.HasPrefix(words[0].Text, item[0]+"=") {
			n = 1
		}
		if len(passages) == 0 || passages[len(passages)-1].to <= words[0].From {
			passages = append(passages, passage{from: words[0].From})
		}
		last := &passages[len(passages)-1]
		last.to, last.items, last.words, words = words[n-1].To, append(last.items, item), append(last.words, words[:n]...), words[n:]
	}
	return passages
}

// A change is to one option. Without a new one it is a removal.
type change struct{ old, new Setting }

// changesBehindVariables returns those that cannot be made by writing a passage anew.
func changesBehindVariables(text string, passages []passage, old, job Job) (changes []change) {
	same := func(s Setting) func(Setting) bool {
		return func(other Setting) bool { return slices.Equal(s.args(), other.args()) }
	}
	settings := old.Settings
	for _, p := range passages {
		own := settings[:min(len(p.items), len(settings))]
		settings = settings[len(own):]
		for _, s := range own {
			if !p.expands(text) || slices.ContainsFunc(job.Settings, same(s)) {
				continue
			}
			i := slices.IndexFunc(job.Settings, func(other Setting) bool {
				return other.Flag == s.Flag && (other.Key == s.Key || other.Value == s.Value) && !slices.ContainsFunc(old.Settings, same(other))
			})
			if i >= 0 {
				changes = append(changes, change{s, job.Settings[i]})
			} else if len(p.items) > 1 {
				changes = append(changes, change{old: s})
			}
		}
	}
	return changes
}

var token = regexp.MustCompile(`[^ ,=]+|.`)

// makeIn changes the fewest tokens that stand only once in a script.
func (c change) makeIn(text string) (_ string, ok bool) {
	replaceOnly := func(pattern, with string) bool {
		const edge = `(?:^|$|[\s,;="'(){}]|:-)`
		found := regexp.MustCompile(edge+"("+pattern+")"+edge).FindAllStringSubmatchIndex(text, 2)
		if len(found) == 1 {
			text = text[:found[0][2]] + with + text[found[0][3]:]
		}
		return len(found) == 1
	}
	was := strings.ToValidUTF8(strings.Join(c.old.args(), " "), "")
	if c.new == (Setting{}) {
		ok = replaceOnly(regexp.QuoteMeta(was), "")
		return text, ok
	}
	x, y := token.FindAllString(was, -1), token.FindAllString(strings.Join(c.new.args(), " "), -1)
	start := 0
	for start < min(len(x), len(y))-1 && x[start] == y[start] {
		start++
	}
	for min(len(x), len(y))-1 > start && x[len(x)-1] == y[len(y)-1] {
		x, y = x[:len(x)-1], y[:len(y)-1]
	}
	for ; start >= 0 && !ok && plainWord.MatchString(strings.Join(y[start:], "")); start-- {
		ok = replaceOnly(regexp.QuoteMeta(strings.Join(x[start:], "")), strings.Join(y[start:], ""))
	}
	return text, ok
}
