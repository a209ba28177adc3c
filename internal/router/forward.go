package router

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	"comstar/internal/caller"
	"comstar/internal/rpc"
	"comstar/internal/tool"
)

// retryStream is how often a waiting notification stream tries its provider.
const retryStream = 5 * time.Second

// An Upstream sends a request on to a provider's own MCP endpoint, filling in
// the URL and any credentials. It returns *rpc.NotSent as rpc.Send does.
type Upstream func(caller.Caller, *http.Request) (*http.Response, error)

// forward passes a request through unchanged, so that the provider keeps its own
// sessions. It returns false, having written nothing, if the provider cannot be reached.
func (e *endpoint) forward(w http.ResponseWriter, req *http.Request, request *rpc.Request) bool {
	if err := request.Unambiguous(); err != nil {
		rpc.Respond(w, request, nil, err)
		return true
	}
	if request.Method == "notifications/cancelled" && request.Session == "" {
		return false // a shared server would apply it to anyone's call
	}
	ctx, out := req.Context(), &passage{w: w}
	if request.Method == "tools/call" && request.ID != nil {
		listing, _ := e.provider.Find(request.Name)
		passing := *e.provider
		passing.Call = func(ctx context.Context, _ tool.Call) (tool.Result, error) { return e.pass(ctx, out, req, request) }
		result, err := e.router.run(ctx, route{&passing, listing}, tool.Call{Caller: e.who})
		out.finish(request, json.RawMessage(result), err)
		return true
	}
	if request.Method == "tools/call" {
		return false // as a notification it would run unaudited
	}
	if !request.Listens(req.Method) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, e.router.currentPolicy().budget(e.who, route{provider: e.provider}))
		defer cancel()
	}
	_, err := e.pass(ctx, out, req, request)
	if rpc.Unsent(err) {
		if req.Method != http.MethodGet {
			return false
		}
		e.awaitProvider(ctx, w, req)
		return true
	}
	if err != nil && !out.started && request.ID == nil {
		http.Error(w, "the provider gave no answer", http.StatusBadGateway)
	} else if err != nil && !request.Listens(req.Method) {
		out.finish(request, nil, err)
	} else if err != nil && !out.started {
		rpc.Respond(w, request, nil, err)
	}
	return true
}

// awaitProvider holds a notification stream open while the provider is away, since clients give up
// on an error. It ends the stream once the provider is back, so that the client opens the real one.
func (e *endpoint) awaitProvider(ctx context.Context, w http.ResponseWriter, req *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	for rpc.Push(w, []byte(": offline\n\n")) == nil {
		select {
		case <-time.After(retryStream):
		case <-ctx.Done():
			return
		}
		response, err := e.send(ctx, req, nil)
		if err == nil {
			_ = response.Body.Close()
			return
		}
	}
}

func (e *endpoint) send(ctx context.Context, req *http.Request, body []byte) (*http.Response, error) {
	onward, err := http.NewRequestWithContext(ctx, req.Method, "", bytes.NewReader(body))
	if err != nil {
		return nil, &rpc.NotSent{Cause: err}
	}
	copyHeaders(onward.Header, req.Header)
	return e.provider.Upstream(e.who, onward)
}

// pass copies the provider's response to the client, and returns the answer that it held.
func (e *endpoint) pass(ctx context.Context, out *passage, req *http.Request, request *rpc.Request) (tool.Result, error) {
	response, err := e.send(ctx, req, request.Body)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	kind := response.Header.Get("Content-Type")
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized || status == http.StatusForbidden || status/100 == 3:
		return nil, tool.Faultf(tool.Unavailable, "%s turned the hub away with HTTP %d", e.provider.ID, status).
			WithHint("check the url and headers in its provider file")
	case status >= 500 && !strings.HasPrefix(kind, "application/json"):
		return nil, &rpc.StatusError{Status: status, Text: http.StatusText(status)}
	}

	var answer rpc.Message
	keep := func(data []byte) error {
		var message rpc.Message
		if json.Unmarshal(data, &message) == nil && message.Method == "" && message.ID != nil {
			answer, out.answered = message, true
		}
		return nil
	}
	if strings.HasPrefix(kind, "text/event-stream") {
		out.start(response)
		response.Body = io.NopCloser(io.TeeReader(response.Body, out))
		err = rpc.Messages(response, keep)
		_, _ = out.Write(nil) // renews the write deadline, which a quiet stream has outlived, so that it ends cleanly
		if !out.answered && err == nil && out.resumable {
			out.answered = true // the client will ask for the rest
		}
	} else if body, readErr := rpc.ReadAll(response); readErr != nil {
		return nil, readErr
	} else {
		_ = keep(body)
		out.start(response)
		out.answered = true
		_, _ = out.Write(body)
	}
	switch {
	case answer.Result != nil:
		return tool.Result(answer.Result), nil
	case answer.Error != nil:
		return nil, answer.Error
	case out.answered:
		return nil, rpc.Errorf(0, "HTTP %d", response.StatusCode)
	case err == nil:
		err = io.ErrUnexpectedEOF
	}
	return nil, err
}

// copyHeaders lets through what MCP needs, and never a token, a cookie or a claim about the caller.
func copyHeaders(to, from http.Header) {
	for name, values := range from {
		switch {
		case strings.HasPrefix(name, "Mcp-"), name == "Content-Type", name == "Accept", name == "Last-Event-Id", name == "Allow", name == "Cache-Control":
			to[name] = values
		}
	}
}

// A passage is the client's side of a forwarded request.
type passage struct {
	w                            http.ResponseWriter
	started, answered, resumable bool
}

func (p *passage) start(response *http.Response) {
	p.started = true
	copyHeaders(p.w.Header(), response.Header)
	p.w.Header().Set("Content-Security-Policy", "sandbox")
	p.w.WriteHeader(response.StatusCode)
	if response.ContentLength < 0 {
		_, _ = p.Write(nil)
	}
}

func (p *passage) Write(data []byte) (int, error) {
	p.resumable = p.resumable || bytes.HasPrefix(data, []byte("id:")) || bytes.Contains(data, []byte("\nid:"))
	return len(data), rpc.Push(p.w, data)
}

// finish answers for a provider that did not.
func (p *passage) finish(request *rpc.Request, result json.RawMessage, err error) {
	if !p.started {
		rpc.Respond(p.w, request, result, err)
	} else if !p.answered {
		_, _ = p.Write(append([]byte("\n\n"), rpc.Event(request.Response(result, err))...))
	}
}
