package warm

import (
	"bytes"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
)

// The files in which a JVM notes what it loads.
const (
	classLog  = "classes.log"
	lambdaLog = "lambdas.log"
)

// An inventory is what goes into an archive.
type inventory struct {
	Classes []class // each after its parents
	Lambdas []string
}

// A class of the JDK or of the class path has only a Name. One from another jar, such
// as those of --jars, must be described to the JVM, which will use it only for a
// class file with the same checksum.
type class struct {
	Name    string
	Jar     string   `json:",omitempty"`
	Parents []string `json:",omitempty"` // its superclass, and then its interfaces
}

// The JVM logs two lines for a class, each with the thread that loads it.
var (
	nameLine   = regexp.MustCompile(`^(\[\d+ *\]) (\S+) source: (.*)$`)
	detailLine = regexp.MustCompile(`^(\[\d+ *\]) +klass: (0x\w+) super: (0x\w+)(?: interfaces:((?: 0x\w+)+))? loader:`)
)

// learn adds the classes in a JVM's logs, and returns how many were new.
func (inv *inventory) learn(classLog, lambdaLog []byte, onClassPath func(jar string) bool) int {
	before, known := len(inv.Classes), map[string]bool{}
	for _, c := range inv.Classes {
		known[c.Name] = true
	}
	loading, names := map[string][]string{}, map[string]string{} // by thread, and by address
	for line := range wholeLines(classLog) {
		if m := nameLine.FindStringSubmatch(line); m != nil {
			loading[m[1]] = m
			continue
		}
		m := detailLine.FindStringSubmatch(line)
		if m == nil || loading[m[1]] == nil {
			continue
		}
		name, source := loading[m[1]][2], loading[m[1]][3]
		c := class{Name: strings.ReplaceAll(name, ".", "/")}
		names[m[2]] = c.Name
		jar, isJar := jarOf(source)
		if isJar && !onClassPath(jar) {
			c.Jar = jar
			for address := range strings.FieldsSeq(m[3] + m[4]) {
				c.Parents = append(c.Parents, names[address])
			}
		}
		// Any other source is code that made the class, as it does for a lambda.
		isOwn := strings.HasPrefix(source, "jrt:") || strings.HasPrefix(source, "shared objects")
		if (isJar || isOwn) && !known[c.Name] && !strings.Contains(name, "/") {
			inv.Classes, known[c.Name] = append(inv.Classes, c), true
		}
	}
	for line := range wholeLines(lambdaLog) {
		if strings.HasPrefix(line, "@lambda-") {
			inv.Lambdas = append(inv.Lambdas, line)
		}
	}
	slices.Sort(inv.Lambdas)
	inv.Lambdas = slices.Compact(inv.Lambdas)
	return len(inv.Classes) - before
}

// wholeLines leaves out the last line of a JVM that was killed while it wrote.
func wholeLines(log []byte) func(func(string) bool) {
	return strings.SplitSeq(string(log[:max(bytes.LastIndexByte(log, '\n'), 0)]), "\n")
}

func jarOf(source string) (string, bool) {
	u, err := url.Parse(source)
	if err != nil || u.Scheme != "file" || !strings.HasSuffix(u.Path, ".jar") {
		return "", false
	}
	return u.Path, true
}

// list returns the JVM's class list, with or without the classes from other jars.
func (inv *inventory) list(others bool) []byte {
	var out bytes.Buffer
	ids, builtin, usable := map[string]int{}, map[string]bool{}, map[string]bool{}
	for _, c := range inv.Classes {
		line := fmt.Appendf(nil, "%s id: %d", c.Name, len(ids))
		if c.Jar != "" {
			if _, checked := usable[c.Jar]; !checked {
				_, err := os.Stat(c.Jar) // Spark removes one that it has downloaded
				usable[c.Jar] = others && err == nil && !strings.ContainsAny(c.Jar, " \t")
			}
			if !usable[c.Jar] || len(c.Parents) == 0 || slices.ContainsFunc(c.Parents, func(name string) bool { _, ok := ids[name]; return !ok }) {
				continue
			}
			for i, parent := range c.Parents {
				line = fmt.Append(line, map[int]string{0: " super:", 1: " interfaces:"}[i], " ", ids[parent])
			}
			line = fmt.Append(line, " source: ", c.Jar)
		}
		ids[c.Name], builtin[c.Name] = len(ids), c.Jar == ""
		fmt.Fprintf(&out, "%s\n", line)
	}
	for _, line := range inv.Lambdas {
		if words := strings.Fields(line); words[0] != "@lambda-proxy" || len(words) > 1 && builtin[words[1]] {
			fmt.Fprintln(&out, line)
		}
	}
	return out.Bytes()
}
