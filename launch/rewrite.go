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

// Rewrite returns the script's text, changed so that it gives spark-submit the options
// and arguments of job, which is its own job with some edits. Its other commands and
// comments stay, and so does the spelling of every word that is the same, with its
// variables. A changed option is written out with the value that it has here.
func (s Script) Rewrite(job Job) (string, error) {
	s.Text = textfile.Clean(s.Text)
	old, words, err := parseScript(s)
	if err != nil {
		return "", err
	}
	if slices.Equal(old.Arguments(), job.Arguments()) {
		return s.Text, nil
	}
	if pos := Position(words[0].Pos); pos.File != cmp.Or(s.Name, "script") {
		return "", fmt.Errorf("launch: %w", pos.errorf("spark-submit is in a file that the script only reads: rewrite that one"))
	}
	s.Text = splice(s.Text, passagesOf(old, words), job)
	if again, err := ParseScript(s); err != nil || !slices.Equal(again.Arguments(), job.Arguments()) {
		return "", fmt.Errorf("launch: %w", old.Pos.errorf("this command cannot be changed in place: make the edits by hand"))
	}
	return s.Text, nil
}

// A passage is a stretch of a script, and the items that it gives. An array gives many.
type passage struct {
	from, to int
	items    [][]string
}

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
		last.to, last.items, words = words[n-1].To, append(last.items, item), words[n:]
	}
	return passages
}

const continuation = " \\\n  "

var trailingSpace = regexp.MustCompile(`(\s|\\\n)*$`)

// splice keeps the passages whose items the job still has, in order, and puts its other
// items in the place of the rest.
func splice(text string, passages []passage, job Job) string {
	items, places := job.items(), map[string][]int{}
	for i, item := range items {
		key := strings.Join(item, "\x00")
		places[key] = append(places[key], i)
	}
	var (
		out        strings.Builder
		read, done int // how much of text and of items is in out
		dropped    []passage
	)
	settle := func(upTo int) {
		for i, p := range dropped {
			n := min(len(p.items), upTo-done)
			if i == len(dropped)-1 {
				n = upTo - done
			}
			before := text[read:p.from]
			if n == 0 {
				before = trailingSpace.ReplaceAllString(before, "")
			}
			out.WriteString(before + job.respell(text[p.from:p.to], p.items, items[done:done+n]))
			read, done = p.to, done+n
		}
		dropped = nil
	}
	for _, p := range passages {
		key := strings.Join(p.items[0], "\x00")
		first, _ := slices.BinarySearch(places[key], done)
		places[key] = places[key][first:]
		if at := places[key]; len(at) == 0 || !slices.EqualFunc(p.items, items[at[0]:min(at[0]+len(p.items), len(items))], slices.Equal) {
			dropped = append(dropped, p)
			continue
		}
		at := places[key][0]
		settle(at)
		if out.WriteString(text[read:p.from]); done < at {
			out.WriteString(job.respell("", nil, items[done:at]) + continuation)
		}
		out.WriteString(text[p.from:p.to])
		read, done = p.to, at+len(p.items)
	}
	settle(len(items))
	if done < len(items) {
		out.WriteString(" " + job.respell("", nil, items[done:]))
	}
	return out.String() + text[read:]
}

// respell returns the source of new items. Where one differs from the old in a single name
// or number, only that changes, so that a secret beside it stays the variable that it was.
func (j Job) respell(source string, old, items [][]string) string {
	var lines []string
	for i, item := range items {
		if i == 0 && len(old) == 1 {
			was, is := difference(strings.Join(old[0], " "), strings.Join(item, " "))
			if strings.Count(source, was) == 1 && plainWord.MatchString(was) && plainWord.MatchString(is) && !strings.Contains(source, "$"+was) {
				lines = append(lines, strings.Replace(source, was, is, 1))
				continue
			}
		}
		var quoted []string
		for _, word := range item {
			quoted = append(quoted, j.quote(word))
		}
		lines = append(lines, strings.Join(quoted, " "))
	}
	return strings.Join(lines, continuation)
}

var token = regexp.MustCompile(`[^ ,=]+|.`)

// difference returns what is left of two texts without the tokens that they begin and end with alike.
func difference(a, b string) (string, string) {
	x, y := token.FindAllString(a, -1), token.FindAllString(b, -1)
	for len(x) > 1 && len(y) > 1 && x[0] == y[0] {
		x, y = x[1:], y[1:]
	}
	for len(x) > 1 && len(y) > 1 && x[len(x)-1] == y[len(y)-1] {
		x, y = x[:len(x)-1], y[:len(y)-1]
	}
	return strings.Join(x, ""), strings.Join(y, "")
}
