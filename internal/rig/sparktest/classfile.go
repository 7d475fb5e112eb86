package sparktest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/rig/tools"
)

// CheckClassFile fails the test unless a class file in this folder is that of the source
// beside it, in the package slipway. With update it writes the file instead.
func CheckClassFile(tb testing.TB, class string, update bool) {
	tb.Helper()
	tools.Need(tb, tools.Spark35)
	if version, _ := exec.Command("javac", "-version").CombinedOutput(); !strings.HasPrefix(string(version), "javac 17") {
		tb.Skipf("the class file is from javac 17, not %q", version)
	}
	dir := tb.TempDir()
	out, err := exec.Command("javac", "--release", "8", "-proc:none", "-cp", filepath.Join(tools.Spark35.Dir(), "pyspark", "jars", "*"),
		"-d", dir, class+".java").CombinedOutput()
	if err != nil {
		tb.Fatalf("%v: %s", err, out)
	}
	compiled, err := os.ReadFile(filepath.Join(dir, "slipway", class+".class"))
	check(tb, err)
	if update {
		check(tb, os.WriteFile(class+".class", compiled, 0o644))
	} else if committed, _ := os.ReadFile(class + ".class"); !bytes.Equal(compiled, committed) {
		tb.Error("the class file is stale: run this test with -update")
	}
}
