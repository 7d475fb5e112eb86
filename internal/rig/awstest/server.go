// Package awstest runs moto, which serves S3 and Glue on one port.
package awstest

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/slipway/slipway/internal/rig/proc"
	"github.com/slipway/slipway/internal/rig/tools"
)

// Give a client these, so that it never searches for real credentials. The
// server tells S3 from Glue by a signature's scope, but does not verify it.
const (
	Region    = "us-east-1"
	AccessKey = "testing"
	SecretKey = "testing"
)

// A Server is a running moto.
type Server struct {
	URL string // the endpoint of both services; S3 takes path-style requests
}

// New starts an empty server that stops with the test.
func New(tb testing.TB) *Server {
	tb.Helper()
	tools.Need(tb, tools.Moto)
	port, err := proc.FreePort()
	if err != nil {
		tb.Fatal(err)
	}
	// -S hides the packages of this machine's Python.
	cmd := exec.Command("python3", "-S", "-m", "moto.server", "--host", "127.0.0.1", "--port", strconv.Itoa(int(port)))
	cmd.Dir = tb.TempDir()
	cmd.Env = append(os.Environ(), "PYTHONPATH="+tools.Moto.Dir(), "AWS_EC2_METADATA_DISABLED=true",
		"AWS_DEFAULT_REGION="+Region, "AWS_ACCESS_KEY_ID="+AccessKey, "AWS_SECRET_ACCESS_KEY="+SecretKey)
	proc.Serve(tb, cmd, port)
	return &Server{URL: fmt.Sprint("http://127.0.0.1:", port)}
}
