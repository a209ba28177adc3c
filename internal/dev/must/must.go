// Package must ends a test at a step that was not meant to fail.
package must

import "testing"

// Succeed fails the test at once if there is an error.
func Succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Get returns the value, or panics with the error.
func Get[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
