package launch

import (
	"regexp"
	"slices"
	"strings"
)

const continuation = " \\\n  "

var trailingSpace = regexp.MustCompile(`(\s|\\\n)*$`)

// splice keeps the passages whose items the job still has, in order, and puts its other
// items in the place of the rest. It fails if that would take an array apart.
func splice(text string, passages []passage, job Job) (_ string, ok bool) {
	items, places := job.items(), map[string][]int{}
	for i, item := range items {
		key := strings.Join(item, "\x00")
		places[key] = append(places[key], i)
	}
	spellings := map[string]string{} // so that a word which only moves keeps its variables
	for _, p := range passages {
		for _, word := range p.words {
			if len(p.items) == 1 && (len(p.words) == 1 || p.words[0].From != p.words[1].From) {
				spellings[word.Text] = text[word.From:word.To]
			}
		}
	}
	var (
		out        strings.Builder
		read, done int // how much of text and of items is in out
		dropped    []passage
	)
	write := func(upTo int) {
		for i, item := range items[done:upTo] {
			if i > 0 {
				out.WriteString(continuation)
			}
			for k, word := range item {
				spelling, known := spellings[word]
				if !known {
					spelling = job.quote(word)
				}
				out.WriteString(strings.Repeat(" ", min(k, 1)) + spelling)
			}
		}
		done = upTo
	}
	settle := func(upTo int) {
		for i, p := range dropped {
			next, before := min(done+1, upTo), text[read:p.from]
			if i == len(dropped)-1 {
				next = upTo
			}
			if next == done {
				before = trailingSpace.ReplaceAllString(before, "")
			}
			out.WriteString(before)
			write(next)
			read = p.to
		}
		dropped = nil
	}
	for _, p := range passages {
		key := strings.Join(p.items[0], "\x00")
		first, _ := slices.BinarySearch(places[key], done)
		at := places[key][first:]
		if len(at) == 0 || !slices.EqualFunc(p.items, items[at[0]:min(at[0]+len(p.items), len(items))], slices.Equal) {
			if dropped = append(dropped, p); len(p.items) > 1 {
				return "", false
			}
			continue
		}
		settle(at[0])
		if out.WriteString(text[read:p.from]); done < at[0] {
			write(at[0])
			out.WriteString(continuation)
		}
		out.WriteString(text[p.from:p.to])
		read, done = p.to, at[0]+len(p.items)
	}
	if settle(len(items)); done < len(items) {
		out.WriteString(" ")
		write(len(items))
	}
	return out.String() + text[read:], true
}
