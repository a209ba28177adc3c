package fleet

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/callstream"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/tunnel"
)

// maxStreamed is the longest params that go on a kept stream. It leaves room for their envelope.
const maxStreamed = callstream.MaxRequest - 64

// A Terminal is one that is online.
type Terminal struct {
	member    *member
	link      *tunnel.Link
	transport *http.Transport
	alerted   atomic.Int64 // the revision of the alerts that it has confirmed

	streams      callstream.Client
	takesStreams atomic.Bool // its Welcome has offered them
}

func newTerminal(m *member, link *tunnel.Link) *Terminal {
	return &Terminal{member: m, link: link, streams: callstream.Client{Dial: link.Dial}, transport: &http.Transport{
		DialContext:            func(context.Context, string, string) (net.Conn, error) { return link.Dial() },
		MaxIdleConnsPerHost:    64,
		IdleConnTimeout:        10 * time.Second,
		MaxResponseHeaderBytes: 64 << 10,
		DisableCompression:     true,
	}}
}

// Room is its key.
func (t *Terminal) Room() string { return t.member.room() }

// Terminal returns the terminal of the room with this key, or a fault if it is not online.
func (f *Fleet) Terminal(room string) (*Terminal, error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if m := f.rooms[room]; m != nil && m.live != nil {
		return m.live, nil
	}
	return nil, tool.Faultf(tool.Unavailable, "the terminal in %s is offline", room).
		WithHint("check its power and network; it reconnects by itself")
}

// Link leads to whichever terminal the room has when it is used. It follows a rename, so that work under way goes on;
// new work must first check the name, as with Has.
func (f *Fleet) Link(room string) terminal.Link {
	id := f.IDs.ID(room)
	return func(ctx context.Context, path string, request, response any) error {
		t, err := f.Terminal(f.IDs.Key(id))
		if err != nil {
			return &rpc.NotSent{Cause: err}
		}
		return t.Post(ctx, path, request, response)
	}
}

// Call runs a client.terminal tool in call.Room.
func (f *Fleet) Call(ctx context.Context, call tool.Call) (tool.Result, error) {
	if fault := checkArguments(&call); fault != nil {
		return nil, fault
	}
	t, err := f.Terminal(f.IDs.Present(ctx, call.Room))
	if err != nil {
		return nil, err
	}
	return t.Call(ctx, terminal.MCPPath+terminal.Alias, call)
}

// Call runs a tool at one of the terminal's MCP endpoints.
func (t *Terminal) Call(ctx context.Context, path string, call tool.Call) (tool.Result, error) {
	params := rpc.CallParams{Name: call.Tool, Arguments: call.Arguments}
	if token := call.ProgressToken(); token != nil {
		params.Meta = rpc.With(nil, "progressToken", token)
	}
	result, err := t.ask(ctx, path, call, params.JSON())
	if status, ok := errors.AsType[*rpc.StatusError](err); ok && status.Status < 500 {
		return nil, tool.Faultf(tool.Unavailable, "the terminal in %s did not take the call: %s", t.Room(), status)
	}
	if refusal, ok := errors.AsType[*rpc.Error](err); ok && refusal.Code == mcp.INVALID_PARAMS && path == terminal.MCPPath+terminal.Alias {
		return nil, tool.Faultf(tool.DeviceError, "the terminal in %s refused the call: %.200s", t.Room(), refusal.Message).
			WithHint("it may be older than the hub; upgrade it")
	}
	return tool.Result(result), t.explain(err)
}

// ask uses a kept stream where it can. client.terminal's tools send no progress, and do not look at their caller.
func (t *Terminal) ask(ctx context.Context, path string, call tool.Call, params json.RawMessage) (json.RawMessage, error) {
	if path == terminal.MCPPath+terminal.Alias && len(params) <= maxStreamed && t.takesStreams.Load() {
		return rpc.Ask(ctx, t.streams.Exchange, "tools/call", params)
	}
	send := func(request *http.Request) (*http.Response, error) { return t.send(path, call.Caller, request) }
	return rpc.Post(ctx, send, "tools/call", params, call.Notify)
}

func (t *Terminal) send(path string, who caller.Caller, request *http.Request) (*http.Response, error) {
	request.URL = &url.URL{Scheme: "http", Host: "terminal", Path: path}
	who.SetHeader(request.Header)
	return rpc.Send(t.transport, request)
}

// explain blames the link for an error that came with its loss.
func (t *Terminal) explain(err error) error {
	if err != nil && !rpc.Unsent(err) && t.link.Context().Err() != nil {
		return fmt.Errorf("the link to %s dropped (%w)", t.Room(), context.Cause(t.link.Context()))
	}
	return err
}

// Post is a terminal.Link.
func (t *Terminal) Post(ctx context.Context, path string, in, answer any) error {
	return t.post(ctx, t.transport, path, in, answer)
}

// postOnce is Post for what the hub asks of every terminal. It leaves nothing behind: no idle stream, and no tables in the transport.
func (t *Terminal) postOnce(ctx context.Context, path string, in, answer any) error {
	once := t.transport.Clone()
	once.DisableKeepAlives = true
	return t.post(ctx, once, path, in, answer)
}

func (t *Terminal) post(ctx context.Context, transport *http.Transport, path string, in, answer any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://terminal"+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := rpc.Send(transport, request)
	if err != nil {
		return t.explain(err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return tool.Faultf(tool.DeviceError, "the terminal in %s is too old for this", t.Room()).
			WithHint("send it a newer bridge with `comstar update`")
	}
	if response.StatusCode == http.StatusTooManyRequests || response.StatusCode == http.StatusRequestEntityTooLarge {
		return &rpc.NotSent{Cause: tool.Faultf(tool.Unavailable, "the terminal in %s has no room for so large a request", t.Room()).
			WithHint("send less, or wait for its other large calls to end")}
	}
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(response.Body, 500))
		return tool.Faultf(tool.DeviceError, "the terminal in %s answered: %s", t.Room(), bytes.TrimSpace(text))
	}
	return t.explain(rpc.Messages(response, func(data []byte) error { return json.Unmarshal(data, answer) }))
}

// State asks a room's terminal how it is. Took is the round trip through the tunnel.
func (f *Fleet) State(ctx context.Context, room string) (state terminal.State, took time.Duration, _ error) {
	began := time.Now()
	state, err := terminal.StateRoute.Ask(ctx, f.Link(room), terminal.None{})
	return state, time.Since(began), err
}
