package dnsguard

import (
	"io"
	"net"
)

// A poolConn tells its pool when net/http closes it.
type poolConn struct {
	net.Conn
	closed func()
}

func (c *poolConn) NetConn() net.Conn { return c.Conn }
func (c *poolConn) CloseWrite() error { return closeWrite(c.Conn) }

func (c *poolConn) Close() error {
	c.closed()
	return c.Conn.Close()
}

// A body tells its pool when the request is over.
type body struct {
	io.ReadCloser
	done func()
}

func (b body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil {
		b.done()
	}
	return n, err
}

func (b body) Close() error {
	defer b.done()
	return b.ReadCloser.Close()
}

// An upgradedBody is the connection after a 101, such as a WebSocket. It may be
// written to after it has been read to its end.
type upgradedBody struct {
	io.ReadWriteCloser
	done func()
}

func (b upgradedBody) CloseWrite() error { return closeWrite(b.ReadWriteCloser) }

func (b upgradedBody) Close() error {
	defer b.done()
	return b.ReadWriteCloser.Close()
}
