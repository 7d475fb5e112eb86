package proc

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"testing"
	"time"
)

// Serve starts a server that stops with the test, and waits until it accepts
// connections on a port of 127.0.0.1.
func Serve(tb testing.TB, cmd *exec.Cmd, port uint16) *Process {
	tb.Helper()
	p, err := Start(cmd)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(p.Kill)
	ctx, cancel := context.WithTimeout(tb.Context(), 3*time.Minute)
	defer cancel()
	err = p.Await(ctx, func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", fmt.Sprint("127.0.0.1:", port))
		if err != nil {
			return err
		}
		return conn.Close()
	})
	if err != nil {
		tb.Fatal(err)
	}
	return p
}
