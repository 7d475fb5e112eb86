package failover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

var errOvertaken = errors.New("a server that was asked later answered first")

// round asks each server at most once. The next is asked when the one before has
// failed, or has had its head start.
func round[T any](ctx context.Context, g *Group, ask func(context.Context, int) (T, error)) (none T, _ error) {
	type result struct {
		turn  int
		value T
		err   error
	}
	order, lead := g.order(), headStart
	if deadline, ok := ctx.Deadline(); ok { // or a hurried caller would never get past a silent server
		lead = min(lead, time.Until(deadline)/time.Duration(len(order)))
	}
	var asking sync.WaitGroup
	defer asking.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	results := make(chan result, len(order))
	var errs []error // of those that were asked; nil while one has not answered
	for {
		var next <-chan time.Time
		if turn := len(errs); turn == 0 || turn < len(order) && ctx.Err() == nil {
			asking.Go(func() {
				value, err := ask(ctx, order[turn])
				results <- result{turn, value, err}
			})
			errs, next = append(errs, nil), time.After(lead)
		} else if !slices.Contains(errs, nil) {
			return none, oneLine(errs)
		}
		var r result
		select {
		case r = <-results:
		case <-next:
			continue
		}
		server := order[r.turn]
		switch {
		case r.err != nil && errors.Is(ctx.Err(), context.Canceled):
			return none, ctx.Err()
		case r.err != nil && ctx.Err() != nil:
			r.err = late(ctx, r.err)
		case !errors.Is(r.err, ErrUnavailable):
			g.markUp(server)
			for turn := range r.turn {
				if errs[turn] == nil {
					g.markDown(ctx, order[turn], errOvertaken)
				}
			}
			return r.value, r.err
		}
		g.markDown(ctx, server, r.err)
		errs[r.turn] = fmt.Errorf("%s: %w", g.cfg.Servers[server], r.err)
	}
}

// late keeps an error that says more than that the time is up. Any other only tells
// how the ask was broken off.
func late(ctx context.Context, err error) error {
	if errors.Is(err, ctx.Err()) && err.Error() != ctx.Err().Error() {
		return Unavailable(err)
	}
	return Unavailable(fmt.Errorf("no answer in time: %w", ctx.Err()))
}

// oneLine is [errors.Join] for a text that will be a part of a longer one.
func oneLine(errs []error) error {
	err := errs[0]
	for _, next := range errs[1:] {
		err = fmt.Errorf("%w; %w", err, next)
	}
	return err
}
