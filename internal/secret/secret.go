// Package secret recognizes credentials in settings, and hides them in text.
package secret

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Mask stands where a secret was.
const Mask = "[redacted]"

// Spark's own pattern misses access-key-id, credential and account.key.
const word = `(?:secret|passw(?:or)?d|passphrase|[._-](?:pwd|pass)\b|\bpwd|token|credential|authorization|(?:access|account|api|private|encryption)[._-]?key)`

var (
	secretKey = regexp.MustCompile(`(?i)` + word)

	// aboutSecret matches the keys that only configure how secrets are handled.
	aboutSecret = regexp.MustCompile(`(?i)[._-](?:enabled?|providers?|class|impl|type|uri|url|endpoint|interval|ttl|timeout|ratio|wait|regex)$|(?:path|file)$` +
		`|^spark\.kerberos\.|\.secret(?:s|KeyRef)\.|max[._-]?tokens|tokenizer|^pwd$`)

	embedded = []*regexp.Regexp{
		regexp.MustCompile(`(?i)jdbc:oracle:\w+:[^/@\s]+/(\S+)@`),
		regexp.MustCompile(`://[^/:@\s]*:([^\s/]+)@`),
		regexp.MustCompile(`(?i)` + word + `(?:[._-]?(?:key|id))?=("[^"]+"|'[^']+'|[^\s&;,]+)`),
	}
)

// In returns the secrets in a setting: its whole value if the key names one,
// or else the passwords in its URLs and key=value pairs.
func In(key, value string) []string {
	if value != "" && secretKey.MatchString(key) && !aboutSecret.MatchString(key) {
		return []string{value}
	}
	var found []string
	for _, pattern := range embedded {
		for _, match := range pattern.FindAllStringSubmatch(value, -1) {
			found = append(found, strings.Trim(match[1], `"'`))
		}
	}
	return found
}

// InArgs returns the secrets in a program's arguments, such as the one after
// --password.
func InArgs(args []string) []string {
	var found []string
	for i := range args {
		found = append(found, InArg(args, i)...)
	}
	return found
}

var property = regexp.MustCompile(`^([\w-]+(?:\.[\w-]+)+)=(.*)`)

// InArg returns the secrets in one of a program's arguments.
func InArg(args []string, i int) []string {
	key := ""
	if i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "=") && !strings.HasPrefix(args[i], "--") {
		key = args[i-1]
	}
	found := In(key, args[i])
	if m := property.FindStringSubmatch(args[i]); m != nil && found == nil {
		return In(m[1], m[2])
	}
	return found
}

// Redactor returns a replacer that masks these secrets, and each line of one
// that has several, also as programs quote them.
func Redactor(secrets []string) *strings.Replacer {
	var parts []string
	for _, s := range secrets {
		for line := range strings.FieldsFuncSeq(s, func(r rune) bool { return r == '\n' || r == '\r' }) {
			parts = append(parts, spellings(line)...)
		}
	}
	// The longest first, or a secret that begins another would bare its end.
	slices.SortFunc(parts, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, part := range parts {
		pairs = append(pairs, part, Mask)
	}
	return strings.NewReplacer(pairs...)
}

var (
	doubled = strings.NewReplacer(`\`, `\\`)
	asRepr  = strings.NewReplacer(`\`, `\\`, `'`, `\'`)
)

// spellings returns a secret as it is, as Python and JSON quote it, and in and out of a URL.
func spellings(s string) []string {
	s = strings.TrimSpace(s)
	inside := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	decoded, _ := url.PathUnescape(s)
	all := []string{s, doubled.Replace(s), asRepr.Replace(s), inside(strconv.Quote(s)), inside(strconv.QuoteToASCII(s)), url.QueryEscape(s), strings.TrimSpace(decoded)}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(spelling string) bool { return spelling == "" })
}

// Redact returns a setting's value with its secrets masked.
func Redact(key, value string) string { return Redactor(In(key, value)).Replace(value) }
