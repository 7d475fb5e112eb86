package sink

import (
	"context"
	"fmt"
	"maps"
	"slices"
)

// Flush sends what is buffered and waits for it. A nil error means that every
// row which a Write took before this call is committed, once, or was already
// handed back by [Sink.Undelivered].
//
// Otherwise the error is [ErrUndelivered] with the causes, and every Flush
// fails so until Undelivered has been called. If ctx is done first, Flush
// returns its error and the rows stay on their way.
func (s *Sink[T]) Flush(ctx context.Context) error {
	s.mu.Lock()
	failures := slices.Clone(s.undelivered)
	batches := slices.Collect(maps.Keys(s.pending))
	for _, b := range batches {
		s.dispatchLocked(b)
	}
	s.mu.Unlock()

	for _, b := range batches {
		select {
		case <-b.done:
			failures = append(failures, b.failures...)
		case <-ctx.Done():
			return fmt.Errorf("sink: flush %s: %w", s.cfg.Table, context.Cause(ctx))
		}
	}
	if len(failures) > 0 {
		return fmt.Errorf("%w to %s: %w", ErrUndelivered, s.cfg.Table, summarize(failures))
	}
	return nil
}

// Undelivered hands back the rows that the sink took and has given up on. Each
// is returned once. Until then they count against [Config.BufferBytes], and
// when they fill it, Write fails.
func (s *Sink[T]) Undelivered() []Failure[T] {
	s.mu.Lock()
	defer s.mu.Unlock()
	failures := s.undelivered
	s.held -= s.undeliveredBytes
	s.undelivered, s.undeliveredBytes = nil, 0
	s.signalLocked()
	return failures
}

// keepLocked holds a failure for Undelivered.
func (s *Sink[T]) keepLocked(f Failure[T], bytes int) {
	s.undelivered = append(s.undelivered, f)
	s.undeliveredBytes += bytes
	s.held += bytes
	if f.Outcome == NotWritten {
		s.counts.NotWritten += int64(len(f.Rows))
		s.metrics.count(len(f.Rows), "not_written")
	} else {
		s.counts.Unknown += int64(len(f.Rows))
		s.metrics.count(len(f.Rows), "unknown")
	}
}
