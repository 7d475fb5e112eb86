package launch

import (
	"cmp"
	"regexp"
	"strings"
)

// Script returns a shell script that submits the job, secrets included, with one
// option to a line. [ParseScript] reads it back as the same job. What is unknown
// stays the shell code that it was, and the commands in Skipped are left out.
func (j Job) Script() string {
	var out strings.Builder
	out.WriteString("#!/usr/bin/env bash\nset -euo pipefail\n\n")
	if j.Dir != "" {
		out.WriteString("cd " + j.quote(j.Dir) + "\n")
	}
	for _, pair := range j.Env {
		if name, value, _ := strings.Cut(pair, "="); variableName.MatchString(name) {
			out.WriteString("export " + name + "=" + j.quote(value) + "\n")
		}
	}
	lines := [][]string{{cmp.Or(j.Submit, "spark-submit")}}
	for _, s := range j.Settings {
		lines = append(lines, s.args())
	}
	for i, words := range append(lines, append([]string{j.App}, j.Args...)) {
		if i > 0 {
			out.WriteString(" \\\n  ")
		}
		for k, word := range words {
			if k > 0 {
				out.WriteByte(' ')
			}
			out.WriteString(j.quote(word))
		}
	}
	return out.String() + "\n"
}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	plainWord    = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

	// A bare carriage return would not survive being read as a line's end.
	singleQuoted = strings.NewReplacer("'", `'\''`, "\r", `'$'\r''`)
)

func (j Job) quote(word string) string {
	for _, u := range j.unknowns {
		if before, after, found := strings.Cut(word, u.Text); found {
			return strings.TrimPrefix(j.quote(before), "''") + `"` + u.Text + `"` + strings.TrimPrefix(j.quote(after), "''")
		}
	}
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + singleQuoted.Replace(word) + "'"
}
