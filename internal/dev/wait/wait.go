// Package wait is how every test waits.
package wait

import (
	"testing"
	"time"
)

// Patience is how long a test waits for anything. It is no measure of speed.
const Patience = 40 * time.Second

// For returns once the condition holds. What completes "waiting for ...".
func For(t testing.TB, what string, condition func() bool) {
	t.Helper()
	if !Until(condition) {
		t.Fatalf("gave up waiting for %s", what)
	}
}

// Until reports whether the condition came to hold within Patience.
func Until(condition func() bool) bool {
	began := time.Now()
	for {
		asked := time.Now()
		if condition() {
			return true
		}
		waited := time.Since(began)
		if waited > Patience {
			return false
		}
		// A costly condition, such as a screenshot, would otherwise take the processor from what it waits for.
		rest := min(2*time.Since(asked), waited/4, 500*time.Millisecond)
		time.Sleep(max(rest, min(2*time.Millisecond+waited/10, 100*time.Millisecond)))
	}
}
