package catalog

import (
	"context"
	"sync"
)

// A loadContext is that of a shared load. It has the values of its first waiter's, and
// ends with the error of its last waiter's. So an adapter can tell a deadline, for
// which its server is to blame, from a caller who has lost interest.
type loadContext struct {
	context.Context
	once sync.Once
	done chan struct{}
	err  error
}

func newLoadContext(first context.Context) *loadContext {
	return &loadContext{Context: context.WithoutCancel(first), done: make(chan struct{})}
}

func (c *loadContext) end(reason error) {
	c.once.Do(func() {
		c.err = reason
		close(c.done)
	})
}

func (c *loadContext) Done() <-chan struct{} { return c.done }

func (c *loadContext) Err() error {
	select {
	case <-c.done:
		return c.err
	default:
		return nil
	}
}
