package router

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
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
		e.forwardCall(out, req, request)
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
	_, err := e.pass(ctx, out, req, request.Body)
	out.leftToClient = errors.Is(err, errResumable)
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

// forwardCall keeps the provider's answer back until the router and its journal have seen it.
func (e *endpoint) forwardCall(out *passage, req *http.Request, request *rpc.Request) {
	listing, _ := e.provider.Find(request.Name)
	out.holds = true
	passing := *e.provider
	passing.Call = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		body := request.Body
		if !bytes.Equal(call.Arguments, request.Arguments) {
			body = rpc.With(body, "params", rpc.With(request.Params, "arguments", call.Arguments))
		}
		result, err := e.pass(ctx, out, req, body)
		// The client could fetch the rest of a stream itself, but then the journal would never learn the outcome.
		for errors.Is(err, errResumable) && e.router.Operations != nil && e.provider.journals(listing) {
			result, err = e.resume(ctx, out, req)
		}
		out.leftToClient = errors.Is(err, errResumable)
		return result, err
	}
	target := route{provider: &passing, listing: listing}
	result, err := e.router.run(req.Context(), target, tool.Call{Caller: e.who, Arguments: request.Arguments})
	out.finish(request, json.RawMessage(covered(req.Context(), result)), err)
}

// resume asks for the rest of a stream that ended without its answer. Its errors never say that nothing was sent.
func (e *endpoint) resume(ctx context.Context, out *passage, req *http.Request) (tool.Result, error) {
	if !wakeup.Sleep(ctx, out.retry) {
		return nil, ctx.Err()
	}
	req = req.Clone(ctx)
	req.Method = http.MethodGet
	req.Header.Set("Last-Event-Id", out.lastEvent)
	response, err := e.send(ctx, req, nil)
	if err != nil {
		return nil, errors.New(err.Error())
	}
	defer response.Body.Close()
	if !isStream(response) {
		return nil, io.ErrUnexpectedEOF
	}
	return out.copyStream(response)
}

func isStream(response *http.Response) bool {
	return strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
}

// awaitProvider holds a notification stream open while the provider is away, since clients give up
// on an error. It ends the stream once the provider is back, so that the client opens the real one.
func (e *endpoint) awaitProvider(ctx context.Context, w http.ResponseWriter, req *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	for rpc.Push(w, []byte(": offline\n\n")) == nil {
		if !wakeup.Sleep(ctx, retryStream) {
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
func (e *endpoint) pass(ctx context.Context, out *passage, req *http.Request, body []byte) (tool.Result, error) {
	response, err := e.send(ctx, req, body)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	kind := response.Header.Get("Content-Type")
	switch status := response.StatusCode; {
	case status == http.StatusFound || status == http.StatusSeeOther: // which may follow the action
		return nil, &rpc.StatusError{Status: status, Text: "check the url in its provider file"}
	case status == http.StatusUnauthorized || status == http.StatusForbidden || status/100 == 3:
		return nil, tool.Faultf(tool.Unavailable, "%s turned the hub away with HTTP %d", e.provider.ID, status).
			WithHint("check the url and headers in its provider file")
	case status >= 500 && !strings.HasPrefix(kind, "application/json"):
		return nil, &rpc.StatusError{Status: status, Text: http.StatusText(status)}
	}

	if isStream(response) {
		out.start(response)
		return out.copyStream(response)
	}
	return out.copyBody(response)
}

// copyHeaders lets through what MCP needs, and never a token, a cookie or a claim about the caller.
func copyHeaders(to, from http.Header) {
	for name, values := range from {
		switch {
		case strings.HasPrefix(name, "Mcp-"), name == "Content-Type", name == "Accept", name == "Last-Event-Id", name == "Allow",
			name == "Cache-Control":
			to[name] = values
		}
	}
}
