// Package hedge asks several equal servers without waiting out a dead one.
package hedge

import (
	"errors"
	"time"
)

// First calls try for 0 to n-1, and returns the first result that is final: one
// without an error, or whose error the function final accepts. Each call has a
// head start before the next begins, unless it fails sooner. Without a final
// result, First returns all the errors.
//
// It does not wait for the calls that are left: the caller must end them.
func First[T any](n int, headStart time.Duration, final func(error) bool, try func(i int) (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	results := make(chan result, n)
	var errs []error
	for started := 0; len(errs) < n; {
		var next <-chan time.Time
		if i := started; i < n {
			go func() {
				value, err := try(i)
				results <- result{value, err}
			}()
			started, next = i+1, time.After(headStart)
		}
		select {
		case r := <-results:
			if r.err == nil || final(r.err) {
				return r.value, r.err
			}
			errs = append(errs, r.err)
		case <-next:
		}
	}
	var none T
	return none, errors.Join(errs...)
}
