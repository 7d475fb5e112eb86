package dnsguard

import (
	"context"
	"database/sql/driver"
	"io"
	"slices"
	"sync"
)

// Connector makes the pool of database/sql follow DNS. The driver must dial with
// [Guard.DialContext], by name, and pass on the context that it was given:
//
//	options.DialContext = func(ctx context.Context, addr string) (net.Conn, error) {
//		return guard.DialContext(ctx, "tcp", addr)
//	}
//	db := sql.OpenDB(guard.Connector(clickhouse.Connector(options)))
//
// A retired connection is then closed at once if it is in the pool, and
// otherwise when its query or transaction ends, or after [Config.Drain].
// [Config.Logger] gets a warning if the driver connects past the Guard.
//
// What [database/sql.Conn.Raw] gives has a method Unwrap() driver.Conn, which
// returns the driver's own connection.
func (g *Guard) Connector(inner driver.Connector) driver.Connector {
	return connector{inner, sync.OnceFunc(func() {
		g.cfg.Logger.Warn("a database connection was not dialled by name through the guard, and does not follow DNS")
	})}
}

type connector struct {
	driver.Connector
	bypassed func()
}

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	s := &session{busy: true}
	conn, err := c.Connector.Connect(s.into(ctx))
	if err != nil {
		s.closeAll() // some drivers leak the socket of a failed handshake
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.conns) == 0 {
		c.bypassed()
	}
	return &sqlConn{Conn: conn, session: s}, nil
}

func (c connector) Close() error {
	if closer, ok := c.Connector.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// A session is the sockets under one database connection. A driver that speaks
// HTTP may dial more of them during any call.
type session struct {
	mu    sync.Mutex
	busy  bool
	conns []*Conn
}

type sessionKey struct{}

func (s *session) into(ctx context.Context) context.Context {
	return context.WithValue(ctx, sessionKey{}, s)
}

// joinSession adds a new Conn to the session that dialled it, if one did.
func joinSession(ctx context.Context, c *Conn) {
	s, ok := ctx.Value(sessionKey{}).(*session)
	if !ok {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conns = append(s.conns, c)
	if c.adopt(nil); !s.busy {
		c.Release()
	}
}

// setBusy reports whether the session is free of retired sockets.
func (s *session) setBusy(busy bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	mark := (*Conn).Release
	if busy {
		mark = (*Conn).Acquire
	}
	if busy != s.busy {
		s.busy = busy
		s.conns = slices.DeleteFunc(s.conns, func(c *Conn) bool { return !mark(c) && !c.Retired() })
	}
	return !slices.ContainsFunc(s.conns, (*Conn).Retired)
}

func (s *session) closeAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.conns {
		c.Close()
	}
}
