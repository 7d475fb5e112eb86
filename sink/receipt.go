package sink

import (
	"context"
	"fmt"
)

// A Receipt tells when the rows that one call took are committed, so that the
// caller can advance an offset.
type Receipt struct {
	done chan struct{}

	// Guarded by the sink's lock until done is closed.
	waiting int // batches, and the call itself
	failed  summary
}

func newReceipt() *Receipt { return &Receipt{done: make(chan struct{}), waiting: 1} }

func (r *Receipt) settleLocked() {
	if r.waiting--; r.waiting == 0 {
		close(r.done)
	}
}

// Done is closed when each of the rows is committed or given up.
func (r *Receipt) Done() <-chan struct{} { return r.done }

// Wait returns nil once all the rows are committed. If any is given up, the error
// is [ErrUndelivered], and [Sink.Undelivered] returns it. Unlike Flush, Wait
// does not hurry a batch, and other callers' rows do not matter to it.
func (r *Receipt) Wait(ctx context.Context) error {
	select {
	case <-r.done:
	case <-ctx.Done():
		select {
		case <-r.done:
		default:
			return fmt.Errorf("sink: wait: %w", context.Cause(ctx))
		}
	}
	if len(r.failed.causes) > 0 {
		return fmt.Errorf("%w: %w", ErrUndelivered, &r.failed)
	}
	return nil
}
