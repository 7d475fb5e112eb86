package proc

import (
	"errors"
	"math/rand/v2"
	"net"
)

// FreePort returns a TCP port that is unused on loopback at this moment. It
// lies below the ephemeral range, so no outgoing connection takes it while its
// server starts or restarts.
func FreePort() (uint16, error) {
	for range 100 {
		port := 10000 + rand.IntN(22000)
		l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		if err == nil {
			return uint16(port), l.Close()
		}
	}
	return 0, errors.New("no free port on loopback")
}
