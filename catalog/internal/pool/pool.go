// Package pool lends the connections of clients that ignore contexts.
package pool

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/slipway/slipway/catalog"
)

// idleTimeout is short of the time after which firewalls forget a connection.
const idleTimeout = 30 * time.Second

// A Pool lends each connection to one call at a time. Closing a connection must
// end the call that is using it. An idle one closes by itself in the end, so a
// Pool that is dropped leaks nothing.
type Pool[C io.Closer] struct {
	connect func(context.Context) (C, error)
	slots   chan struct{}

	mu   sync.Mutex
	idle []*idler[C] // the most recent last
	era  int         // a connection of an earlier one is not taken back
}

type idler[C any] struct {
	conn  C
	timer *time.Timer
}

// New returns a Pool of at most size connections.
func New[C io.Closer](size int, connect func(context.Context) (C, error)) *Pool[C] {
	return &Pool[C]{connect: connect, slots: make(chan struct{}, size)}
}

// Do calls use with a connection, and closes that if ctx ends meanwhile. An error
// that is [catalog.ErrUnavailable] says that the connection is broken. If it was
// an old one, which the server may just have dropped, Do tries a new one.
func (p *Pool[C]) Do(ctx context.Context, use func(C) error) error {
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	conn, era, ok := p.take()
	if ok {
		err := p.lend(ctx, conn, era, use)
		if !errors.Is(err, catalog.ErrUnavailable) {
			return err
		}
		if era = p.Drain(); ctx.Err() != nil { // the others are as likely to be broken
			return err
		}
	}
	conn, err := p.connect(ctx)
	if err != nil {
		return err
	}
	return p.lend(ctx, conn, era, use)
}

func (p *Pool[C]) lend(ctx context.Context, conn C, era int, use func(C) error) error {
	closed := make(chan struct{})
	keep := context.AfterFunc(ctx, func() { conn.Close(); close(closed) })
	err := use(conn)
	switch {
	case !keep():
		<-closed
	case errors.Is(err, catalog.ErrUnavailable) || !p.put(conn, era):
		conn.Close()
	}
	return err
}

func (p *Pool[C]) take() (conn C, era int, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	n := len(p.idle)
	if n == 0 {
		return conn, p.era, false
	}
	last := p.idle[n-1]
	p.idle = slices.Delete(p.idle, n-1, n)
	last.timer.Stop()
	return last.conn, p.era, true
}

func (p *Pool[C]) put(conn C, era int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if era != p.era {
		return false
	}
	idle := &idler[C]{conn: conn}
	idle.timer = time.AfterFunc(idleTimeout, func() {
		if p.remove(idle) {
			conn.Close()
		}
	})
	p.idle = append(p.idle, idle)
	return true
}

func (p *Pool[C]) remove(idle *idler[C]) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.Index(p.idle, idle)
	if i >= 0 {
		p.idle = slices.Delete(p.idle, i, i+1)
	}
	return i >= 0
}

// Drain closes the idle connections now, and the others when they come back. The
// Pool stays usable.
func (p *Pool[C]) Drain() (era int) {
	p.mu.Lock()
	idle := p.idle
	p.idle, p.era = nil, p.era+1
	era = p.era
	p.mu.Unlock()
	for _, i := range idle {
		i.timer.Stop()
		i.conn.Close()
	}
	return era
}
