package secret

import (
	"regexp"
	"sync"
)

// Each matches a secret, with what comes before and after it in groups.
var inProse = sync.OnceValue(func() []*regexp.Regexp {
	const quoted = `"[^"]*"|'[^']*'`
	return []*regexp.Regexp{
		regexp.MustCompile(`(?i)((?:` + word + `[\w.-]*|\bsig|signature)["']?\s*(?:[=:,]|->)\s*(?:Bearer |Basic )?)(?:` + quoted + `|[^\s,;)}\]]+)`),
		regexp.MustCompile(`(?i)(` + word + `[\w.-]* +)(?:` + quoted + `)`),
		regexp.MustCompile(`(?i)((?:^|\s)--?[\w.-]*` + word + `[\w.-]* +|\bBearer +)[^\s-]\S*`),
		regexp.MustCompile(`(://[^/:@\s]*:|(?i:jdbc:oracle:\w+:[^/@\s]+/))[^\s@]+(@)`),
	}
})

// Scrub masks whatever follows a secret's name in a message, in any notation. It would
// rather mask a harmless word than miss one, so it is not for text that a program reads.
func Scrub(text string) string {
	for _, pattern := range inProse() {
		text = pattern.ReplaceAllString(text, "${1}"+Mask+"${2}")
	}
	return text
}
