// Package detach waits for a call that ignores contexts, but only as long as one allows.
package detach

import "context"

// Call returns what f returns, or the context's error if that comes first. Then f
// goes on alone, so it must end by itself, and return nothing that needs closing.
func Call[T any](ctx context.Context, f func() (T, error)) (none T, _ error) {
	if err := ctx.Err(); err != nil {
		return none, err
	}
	var (
		value T
		done  = make(chan error, 1)
	)
	go func() {
		var err error
		value, err = f()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
