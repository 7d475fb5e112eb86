// Package proc runs the rig's child processes so that none is left behind.
package proc

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"sync"
	"time"
)

// A Process is a child in a process group of its own, so that Ctrl-C reaches
// only the rig, which then ends its children in order.
type Process struct {
	cmd    *exec.Cmd
	output tail
	exited chan struct{}
	err    error
}

// Start starts cmd and keeps the end of its output for error messages. On
// Linux the child dies with this process, even if that is killed.
func Start(cmd *exec.Cmd) (*Process, error) {
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.output
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.output
	}
	cmd.WaitDelay = time.Second
	cmd.SysProcAttr = ownGroup()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		p.err = cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

// Output returns the end of what the process has printed.
func (p *Process) Output() string { return p.output.String() }

// Wait waits for the process to end. A failure includes its output.
func (p *Process) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-p.exited:
	}
	if p.err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(p.cmd.Path), p.err, p.Output())
	}
	return nil
}

// Dots prints a dot to out every few seconds, as a sign of life during a long
// step, until stop is called.
func Dots(out io.Writer) (stop func()) {
	done := make(chan struct{})
	go func() {
		for tick := time.Tick(3 * time.Second); ; {
			select {
			case <-tick:
				fmt.Fprint(out, ".")
			case <-done:
				return
			}
		}
	}()
	return func() { done <- struct{}{} }
}

// Kill ends the process and its group as kill -9 does, and waits for it.
func (p *Process) Kill() {
	select {
	case <-p.exited: // its id may be someone else's by now
	default:
		killGroup(p.cmd.Process)
		<-p.exited
	}
}

// Await calls ready until it succeeds, the process ends, or ctx is done.
func (p *Process) Await(ctx context.Context, ready func(context.Context) error) error {
	name := filepath.Base(p.cmd.Path)
	for {
		err := ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return fmt.Errorf("%s ended before it was ready: %s\n%s", name, p.cmd.ProcessState, p.Output())
		case <-ctx.Done():
			return fmt.Errorf("%s is not ready: %w: %w\n%s", name, context.Cause(ctx), err, p.Output())
		case <-time.After(25 * time.Millisecond):
		}
	}
}

// tail keeps the last bytes written to it.
type tail struct {
	mu  sync.Mutex
	buf []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const keep = 16 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.buf = append(t.buf, p...)
	t.buf = t.buf[max(0, len(t.buf)-keep):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.buf)
}
