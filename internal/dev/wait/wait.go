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
	for !condition() {
		waited := time.Since(began)
		if waited > Patience {
			return false
		}
		time.Sleep(min(2*time.Millisecond+waited/10, 100*time.Millisecond))
	}
	return true
}
