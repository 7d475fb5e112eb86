// Package promtest runs a real Prometheus, and its promtool.
package promtest

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/rig/proc"
	"github.com/slipway/slipway/internal/rig/tools"
)

// Tool runs promtool with some input, and fails the test if that fails.
func Tool(tb testing.TB, input string, args ...string) {
	tb.Helper()
	tools.Need(tb, tools.Prometheus)
	cmd := exec.CommandContext(tb.Context(), filepath.Join(tools.Prometheus.Dir(), "promtool"), args...)
	cmd.Stdin = strings.NewReader(input)
	if out, err := cmd.CombinedOutput(); err != nil {
		tb.Fatalf("promtool %q: %v\n%s", args, err, out)
	}
}

// WithHistory starts a server that has the samples in some lines of OpenMetrics, and returns its URL. It stops with the test.
func WithHistory(tb testing.TB, samples string) string {
	tb.Helper()
	dir := tb.TempDir()
	data, file, config := filepath.Join(dir, "data"), filepath.Join(dir, "samples"), filepath.Join(dir, "empty.yml")
	port, err := proc.FreePort()
	for path, content := range map[string]string{file: samples + "# EOF\n", config: ""} {
		if err == nil {
			err = os.WriteFile(path, []byte(content), 0o600)
		}
	}
	if err != nil {
		tb.Fatal(err)
	}
	Tool(tb, "", "tsdb", "create-blocks-from", "openmetrics", file, data)
	address := fmt.Sprint("127.0.0.1:", port)
	server := proc.Serve(tb, exec.Command(filepath.Join(tools.Prometheus.Dir(), "prometheus"),
		"--config.file="+config, "--storage.tsdb.path="+data, "--web.listen-address="+address), port)
	err = server.Await(tb.Context(), func(context.Context) error {
		response, err := http.Get("http://" + address + "/-/ready")
		if err == nil {
			if response.Body.Close(); response.StatusCode != http.StatusOK {
				err = fmt.Errorf("it answers %s", response.Status)
			}
		}
		return err
	})
	if err != nil {
		tb.Fatal(err)
	}
	return "http://" + address
}
