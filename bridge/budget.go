package bridge

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"comstar/internal/platform/budget"
	"comstar/internal/protocol/callstream"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

const (
	// screenshotBytes is for a picture of the largest screen, and its PNG.
	screenshotBytes = 12 << 20
	// resultCopies is how often a result of the terminal's own tools is in memory while mcp-go sends it.
	resultCopies = 4
	// toolCopies and runCopies are how often a request is, while mcp-go or a service works on it.
	toolCopies, runCopies = 8, 6
)

// charged gives each request a claim on the bridge's budget.
func charged(account *budget.Account, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, end := budget.Open(r.Context(), account)
		defer end()
		next.ServeHTTP(&drainingWriter{w, r.Body}, r.WithContext(ctx))
	}
}

// A drainingWriter reads a request to its end before it refuses it as one too many.
// A hub that is cut off while it sends could not tell that nothing was done.
type drainingWriter struct {
	http.ResponseWriter
	body io.Reader
}

func (w *drainingWriter) WriteHeader(status int) {
	if status == http.StatusTooManyRequests {
		_, _ = io.CopyN(io.Discard, w.body, rpc.MaxResult)
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *drainingWriter) Flush() { _ = http.NewResponseController(w.ResponseWriter).Flush() }

func (w *drainingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// toolRoutes serves client.terminal within the budget.
func (b *bridge) toolRoutes(mux *http.ServeMux) {
	tools := b.tools()
	for i, t := range tools {
		if t.Name == terminal.Screenshot.Name {
			tools[i] = reserving(t, screenshotBytes)
		}
	}
	handler := tools.Handler(terminal.ID)
	mux.Handle(terminal.MCPPath+terminal.Alias, readInBudget(toolCopies, handler))
	mux.Handle("POST "+callstream.Path, callstream.Handler{Answer: handler.Answer, Budget: b.providers.budget})
}

// readInBudget reads a request's body within the budget, for a handler that does not.
func readInBudget(copies int, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _, ok := rpc.ReadBody(w, r, copies)
		if !ok {
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, r)
	}
}

// reserving makes a tool wait for size bytes of the budget, and keep what its result needs.
func reserving(t tool.Tool, size int) tool.Tool {
	run := t.Run
	t.Run = func(ctx context.Context, call tool.Call, values tool.Values) (tool.Result, error) {
		hold, err := budget.Work(ctx, size)
		if err != nil {
			return nil, tool.Faultf(tool.Unavailable, "the terminal has no room for %s: %s", t.Name, err).WithHint("call again")
		}
		result, err := run(ctx, call, values)
		hold.Shrink(resultCopies * len(result))
		return result, err
	}
	return t
}
