package slipway_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const aroundTheREADME = `package readme

import (
	"context"
	"fmt"

	"github.com/slipway/slipway/advisor"
	"github.com/slipway/slipway/launch"
	"github.com/slipway/slipway/launch/auto"
	"github.com/slipway/slipway/sink"
)

type Event struct{ ID uint64 }

func use(ctx context.Context, events []Event) error {
%s
return err
}
`

func TestCodeInTheREADMECompiles(t *testing.T) {
	readme, _ := os.ReadFile("README.md")
	code := regexp.MustCompile("(?s)```go\n(.*?)```").FindSubmatch(readme)[1]
	source, overlay := filepath.Join(t.TempDir(), "readme.go"), filepath.Join(t.TempDir(), "overlay.json")
	replaced, _ := json.Marshal(map[string]any{"Replace": map[string]string{"readme/readme.go": source}})
	for path, content := range map[string][]byte{source: fmt.Appendf(nil, aroundTheREADME, code), overlay: replaced} {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if out, err := exec.Command("go", "build", "-overlay", overlay, "./readme").CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

func TestDocsNameEveryMetricAndPage(t *testing.T) {
	read := func(path string) string {
		text, _ := os.ReadFile(path)
		return string(text)
	}
	metrics, instrument := read("docs/metrics.md"), regexp.MustCompile(`\.(?:Counter|Level|Seconds)\("(slipway\.[^"]+)"`)
	for file := range strings.FieldsSeq(strings.Join(list(t, "-f", `{{range .GoFiles}}{{$.Dir}}/{{.}} {{end}}`, "./..."), " ")) {
		for _, m := range instrument.FindAllStringSubmatch(read(file), -1) {
			if !strings.Contains(metrics, "`"+m[1]+"`") {
				t.Errorf("docs/metrics.md lacks %s", m[1])
			}
		}
	}
	pages, _ := filepath.Glob("docs/*.md")
	for _, page := range pages {
		if !strings.Contains(read("README.md"), "("+page+")") {
			t.Errorf("the README lacks %s", page)
		}
	}
}
