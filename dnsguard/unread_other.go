//go:build !unix

package dnsguard

import "net"

func hasUnread(net.Conn) bool { return false }
