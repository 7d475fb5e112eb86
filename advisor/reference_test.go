package advisor

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write docs/rules.md")

func TestReferenceIsCurrent(t *testing.T) {
	const path = "../docs/rules.md"
	var page strings.Builder
	page.WriteString("# The advisor's rules\n\n`go test ./advisor -run Reference -update` generates this page from the rules. [advisor](advisor.md) says how to use them.\n")
	for _, group := range groups {
		fmt.Fprintf(&page, "\n## %s\n\n| Rule | Finds | Source |\n|---|---|---|\n", group.title)
		for _, r := range group.rules {
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", r.ID, r.Doc, r.Source)
		}
	}
	page.WriteString("\n## Failures\n\n`Diagnose` tries these in order. Any other failure is `" + unknownFailure + "`.\n\n| Finding | Cause | Remedy |\n|---|---|---|\n")
	for _, kind := range failures {
		fmt.Fprintf(&page, "| `%s` | %s | %s |\n", kind.id, strings.ReplaceAll(kind.cause, "%s", "*X*"), kind.remedy)
	}
	if *update {
		if err := os.WriteFile(path, []byte(page.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if kept, err := os.ReadFile(path); err != nil || string(kept) != page.String() {
		t.Errorf("%s is out of date (%v): run this test with -update", path, err)
	}
}
