// Package panics logs a bug that a program outlives.
package panics

import (
	"fmt"
	"log/slog"
	"net/http"
	"path"
	"runtime"
	"strings"
)

// maxFrames is how much of a stack is logged.
const maxFrames = 32

// Handler logs a panic and drops the connection, which tells the caller that the outcome is unknown.
// It leaves the URL out, since that may hold a secret.
func Handler(next http.Handler, log *slog.Logger) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			value := recover()
			if value == nil {
				return
			}
			if value != http.ErrAbortHandler { //nolint:errorlint // net/http compares it so
				Log(log, "a request", value)
			}
			panic(http.ErrAbortHandler)
		}()
		next.ServeHTTP(w, r)
	})
}

// Log must be called by the deferred function that recovered. It logs no arguments,
// and only the type of a value that is not the runtime's own, since either may hold a secret.
func Log(log *slog.Logger, handler string, value any) {
	cause := fmt.Sprintf("a value of type %T", value)
	if err, ok := value.(runtime.Error); ok {
		cause = err.Error()
	}
	const ownFrames = 3 // Callers, Log and the deferred function
	callers := make([]uintptr, maxFrames)
	frames := runtime.CallersFrames(callers[:runtime.Callers(ownFrames, callers)])
	var stack []string
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		stack = append(stack, fmt.Sprintf("%s %s:%d", path.Base(frame.Function), path.Base(frame.File), frame.Line))
	}
	log.Error("a handler panicked; please report this bug", "handler", handler, "why", cause, "stack", strings.Join(stack, " < "))
}
