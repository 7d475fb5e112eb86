// Package wait lets a test with real servers wait for a state, not for a time.
package wait

import (
	"testing"
	"time"
)

// For returns once cond holds, and fails the test if it does not within a minute.
func For(tb testing.TB, what string, cond func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(time.Minute); !cond(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting until %s", what)
		}
	}
}
