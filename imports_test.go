package slipway_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/slipway/slipway/"

// list returns one line for each package that a pattern matches.
func list(t *testing.T, args ...string) []string {
	t.Helper()
	cmd := exec.Command("go", append([]string{"list"}, args...)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("go list %q: %v, with %d bytes of output", args, err, len(out))
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

// within reports whether pkg is one of the patterns, where "a/..." covers a and
// all below it.
func within(pkg string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		root, tree := strings.CutSuffix(pattern, "/...")
		return pkg == root || tree && strings.HasPrefix(pkg, root+"/")
	})
}

// Imports run one way, and a program pays only for the packages that it imports.
func TestImportRules(t *testing.T) {
	var (
		clickHouse = []string{"github.com/ClickHouse/..."}
		lake       = []string{"github.com/apache/arrow-go/...", "github.com/apache/iceberg-go/...", "github.com/apache/thrift/..."}
		cloud      = []string{"github.com/aws/...", "github.com/Azure/...", "cloud.google.com/...", "gocloud.dev/..."}
		heavy      = slices.Concat(clickHouse, lake, cloud)
		shared     = []string{"internal/hedge", "internal/secret", "internal/telemetry", "internal/textfile"}
	)
	rules := map[string]struct{ mayUse, mustNotLink []string }{
		"dnsguard":          {nil, heavy},
		"sink":              {[]string{"dnsguard", "sink/internal/..."}, slices.Concat(lake, cloud)},
		"sink/arrowrows":    {[]string{"dnsguard", "sink/..."}, append(cloud, "github.com/apache/iceberg-go/...")},
		"catalog":           {nil, heavy},
		"catalog/storage":   {nil, heavy},
		"catalog/iceberg":   {[]string{"catalog", "catalog/storage"}, clickHouse},
		"catalog/warehouse": {[]string{"catalog", "catalog/storage", "catalog/iceberg"}, clickHouse},
		"catalog/hive":      {[]string{"catalog", "catalog/storage", "catalog/iceberg", "dnsguard"}, clickHouse},
		"catalog/auto":      {[]string{"catalog/...", "dnsguard"}, clickHouse},
		"launch":            {[]string{"launch/internal/..."}, heavy},
		"launch/checks":     {[]string{"launch", "launch/internal/...", "catalog/...", "dnsguard"}, nil},
		"advisor":           {[]string{"launch", "launch/internal/...", "catalog"}, heavy},
	}
	for _, line := range list(t, "-f", `{{.ImportPath}} {{.Name}} {{join .Deps " "}}`, "./...") {
		fields := strings.Fields(line)
		pkg, ours := strings.CutPrefix(fields[0], module)
		if !ours || fields[1] == "main" || strings.Contains(pkg, "internal/") {
			continue
		}
		rule, ok := rules[pkg]
		if !ok {
			t.Errorf("%s has no import rule", pkg)
		}
		for _, dep := range fields[2:] {
			own, isOwn := strings.CutPrefix(dep, module)
			if isOwn && own != pkg && !within(own, slices.Concat(rule.mayUse, shared)) || within(dep, rule.mustNotLink) {
				t.Errorf("%s links %s", pkg, dep)
			}
		}
	}
}

func TestExamplesUseOnlyThePublicAPI(t *testing.T) {
	for _, imported := range list(t, "-f", `{{join .Imports "\n"}}`, "./examples/...") {
		if strings.Contains(imported, "/internal/") {
			t.Errorf("an example imports %s", imported)
		}
	}
}
