package listener

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/rig/tools"
)

var update = flag.Bool("update", false, "compile PhaseListener.class anew")

func TestTheClassFileIsThatOfTheSource(t *testing.T) {
	tools.Need(t, tools.Spark35)
	if version, _ := exec.Command("javac", "-version").CombinedOutput(); !strings.HasPrefix(string(version), "javac 17") {
		t.Skipf("the class file is from javac 17, not %q", version)
	}
	dir := t.TempDir()
	out, err := exec.Command("javac", "--release", "8", "-proc:none", "-cp", filepath.Join(tools.Spark35.Dir(), "pyspark", "jars", "*"),
		"-d", dir, "PhaseListener.java").CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	compiled, err := os.ReadFile(filepath.Join(dir, "slipway", "PhaseListener.class"))
	if err == nil && *update {
		err = os.WriteFile("PhaseListener.class", compiled, 0o644)
	} else if !bytes.Equal(compiled, classFile) {
		t.Error("the class file is stale: run this test with -update")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestCut(t *testing.T) {
	before, r, found := Cut("\r[Stage 0:> (0 + 0) / 1][slipway t1] 1500 app-1 first task", "t1")
	if !found || before != "\r[Stage 0:> (0 + 0) / 1]" || r.Phase != "first task" || r.AppID != "app-1" || r.At.UnixMilli() != 1500 {
		t.Errorf("got %q, %+v, %t", before, r, found)
	}
	if _, _, found := Cut("[slipway t2] 1500 app-1 first task", "t1"); found {
		t.Error("took another run's report")
	}
}
