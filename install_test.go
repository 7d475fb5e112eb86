package slipway_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/rig/chtest"
	"github.com/slipway/slipway/internal/rig/sparktest"
)

var install = flag.Bool("install", false, "depend on the last commit from a fresh module")

func TestGoModReplacesNothing(t *testing.T) {
	if text, err := os.ReadFile("go.mod"); err != nil || strings.Contains(string(text), "replace") {
		t.Errorf("a user's build would ignore a replace (%v)", err)
	}
}

func TestInstall(t *testing.T) {
	if !*install {
		t.Skip("it builds everything anew, and runs only with -install")
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	run := func(dir string, env []string, command ...string) string {
		t.Helper()
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%q: %v\n%s", command, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	spark, engine, path := sparktest.Need(t), chtest.New(t), strings.TrimSuffix(module, "/")
	engine.Must(t, "CREATE TABLE app.runs (id String, state String) ENGINE = MergeTree ORDER BY id SETTINGS non_replicated_deduplication_window = 100")
	site, _ := chtest.Front(t, chtest.Native, engine)

	clone, proxy := t.TempDir(), t.TempDir()
	run("", nil, "git", "clone", "--quiet", "--bare", ".", clone)
	versions := filepath.Join(proxy, path, "@v")
	must(os.MkdirAll(versions, 0o755))
	run("", nil, "git", "archive", "--prefix", path+"@v0.1.0/", "--output", filepath.Join(versions, "v0.1.0.zip"), "HEAD")
	must(os.WriteFile(filepath.Join(versions, "v0.1.0.info"), []byte(`{"Version": "v0.1.0"}`), 0o600))
	must(os.WriteFile(filepath.Join(versions, "v0.1.0.mod"), []byte(run("", nil, "git", "show", "HEAD:go.mod")+"\n"), 0o600))

	// The other modules come from this machine's cache, and nothing goes into that.
	downloads := "file://" + filepath.Join(run("", nil, "go", "env", "GOMODCACHE"), "cache", "download")
	common := append(spark.Env(), "GOMODCACHE="+t.TempDir(), "GOFLAGS=-mod=mod -modcacherw", "GOSUMDB=off", "CGO_ENABLED=0", "DSN="+site.DSN("127.0.0.2"))
	for version, env := range map[string][]string{
		"v0.1.0": {"GOPROXY=file://" + proxy + "," + downloads, "GOPRIVATE=", "GONOPROXY="},
		"HEAD":   {"GOPROXY=" + downloads, "GOPRIVATE=" + path, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + clone + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + path},
	} {
		dir, env := t.TempDir(), append(env, common...)
		must(os.CopyFS(dir, os.DirFS("testdata/install")))
		run(dir, env, "go", "mod", "init", "example.com/first")
		run(dir, env, "go", "get", path+"@"+version)
		run(dir, env, "go", "run", ".", "--master", "local", "--conf", "spark.ui.enabled=false", "--class", "Job", spark.JobJar(t), "task")
	}
	if got := strings.TrimSpace(engine.Must(t, "SELECT count() FROM app.runs WHERE state = 'succeeded'")); got != "2" {
		t.Errorf("ClickHouse has %s runs", got)
	}
}
