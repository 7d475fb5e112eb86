//go:build unix

package launch

import (
	"os"
	"syscall"
)

func ownGroup() (*syscall.SysProcAttr, error) { return &syscall.SysProcAttr{Setpgid: true}, nil }

// stopGroup asks a process and its children to end, or forces them.
func stopGroup(p *os.Process, force bool) {
	signal := syscall.SIGTERM
	if force {
		signal = syscall.SIGKILL
	}
	_ = syscall.Kill(-p.Pid, signal) // fails only when they are all gone
}
