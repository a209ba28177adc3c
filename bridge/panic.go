package bridge

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path"
	"runtime"
	"strings"

	"comstar/internal/protocol/tool"
)

// maxFrames is how much of a panic's stack is logged.
const maxFrames = 32

// errPanicked is no fault, since the handler may have acted before it failed.
var errPanicked = errors.New("the terminal met a bug, which `comstar logs ROOM` shows")

// recoverHandler logs a panic and drops the connection, which tells the caller that the outcome is unknown.
func recoverHandler(next http.Handler, log *slog.Logger) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			value := recover()
			if value == nil {
				return
			}
			if value != http.ErrAbortHandler { //nolint:errorlint // net/http compares it so
				logPanic(log, r.URL.Path, value)
			}
			panic(http.ErrAbortHandler)
		}()
		next.ServeHTTP(w, r)
	})
}

// recoverTools keeps a tool's panic from unwinding through mcp-go.
func recoverTools(log *slog.Logger, tools tool.Set) tool.Set {
	for i, t := range tools {
		tools[i].Run = func(ctx context.Context, call tool.Call, values tool.Values) (_ tool.Result, err error) {
			defer func() {
				if value := recover(); value != nil {
					logPanic(log, t.Name, value)
					err = errPanicked
				}
			}()
			return t.Run(ctx, call, values)
		}
	}
	return tools
}

// logPanic must be called by the deferred function that recovered. It logs no arguments,
// and only the type of a value that is not the runtime's own, since either may hold a secret.
func logPanic(log *slog.Logger, handler string, value any) {
	cause := fmt.Sprintf("a value of type %T", value)
	if err, ok := value.(runtime.Error); ok {
		cause = err.Error()
	}
	const ownFrames = 3 // Callers, logPanic and the deferred function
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
