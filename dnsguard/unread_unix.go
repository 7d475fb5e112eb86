//go:build unix

package dnsguard

import (
	"net"
	"syscall"
)

// hasUnread reports whether bytes wait in the socket's receive buffer.
func hasUnread(socket net.Conn) bool {
	sys, ok := socket.(syscall.Conn)
	if !ok {
		return false
	}
	raw, err := sys.SyscallConn()
	if err != nil {
		return false
	}
	var n int
	// Go's sockets never block, and Control does not queue behind a Read.
	_ = raw.Control(func(fd uintptr) { n, _, _ = syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK) })
	return n > 0
}
