package fleet

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"comstar/internal/rpc"
	"comstar/internal/terminal"
	"comstar/internal/tool"
	"comstar/tunnel"
)

// helloEvery keeps a terminal's clock right, and its offset from UTC.
const helloEvery = 5 * time.Minute

// A Terminal is one that is online.
type Terminal struct {
	Room      string // key
	link      *tunnel.Link
	transport *http.Transport
}

// Serve is part of tunnel.Roster.
func (f *Fleet) Serve(key ed25519.PublicKey, link *tunnel.Link) {
	f.mu.Lock()
	m := f.keys[string(key)]
	if m == nil || link.Context().Err() != nil {
		f.mu.Unlock()
		return
	}
	t := &Terminal{Room: m.room, link: link, transport: &http.Transport{
		DialContext:            func(context.Context, string, string) (net.Conn, error) { return link.Dial() },
		MaxIdleConnsPerHost:    64,
		IdleConnTimeout:        10 * time.Second,
		MaxResponseHeaderBytes: 64 << 10,
		DisableCompression:     true,
	}}
	m.live, m.Online, m.Since, m.Address = t, true, time.Now().UTC().Truncate(time.Second), link.Addr().String()
	f.mu.Unlock()
	f.log.Info("terminal online", "room", m.room, "from", link.Addr())
	defer context.AfterFunc(m.paired, func() { _ = link.Close() })()

	for ctx := link.Context(); ctx.Err() == nil; {
		f.greet(m, t)
		select {
		case <-time.After(helloEvery):
		case <-ctx.Done():
		}
	}

	f.log.Info("terminal offline", "room", m.room, "why", context.Cause(link.Context()))
	f.mu.Lock()
	defer f.mu.Unlock()
	if m.live == t {
		m.live, m.Online, m.Since = nil, false, time.Now().UTC().Truncate(time.Second)
	}
}

func (f *Fleet) greet(m *member, t *Terminal) {
	ctx, cancel := context.WithTimeout(t.link.Context(), 30*time.Second)
	defer cancel()
	var welcome terminal.Welcome
	if err := t.Ask(ctx, terminal.HelloPath, terminal.Hello{Time: time.Now()}, &welcome); err != nil {
		if t.link.Context().Err() == nil {
			f.log.Warn("a terminal did not answer the hub's greeting", "room", t.Room, "why", err)
		}
		return
	}
	t.transport.CloseIdleConnections() // an idle terminal holds no streams
	f.mu.Lock()
	defer f.mu.Unlock()
	m.Version = fmt.Sprintf("%.64s", welcome.Version)
}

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

// Call runs a client.terminal tool in call.Room.
func (f *Fleet) Call(ctx context.Context, call tool.Call) (tool.Result, error) {
	t, err := f.Terminal(call.Room)
	if err != nil {
		return nil, err
	}
	return t.Call(ctx, terminal.Alias, call)
}

// Call runs a tool of the provider with this alias.
func (t *Terminal) Call(ctx context.Context, alias string, call tool.Call) (tool.Result, error) {
	params := rpc.CallParams{Name: call.Tool, Arguments: call.Arguments}
	result, err := rpc.Post(ctx, t.transport, "http://terminal"+terminal.MCPPath+alias, call.Caller.Sign, "tools/call", params)
	if refusal, ok := errors.AsType[*rpc.Error](err); ok && refusal.Code == mcp.INVALID_PARAMS {
		return nil, tool.Faultf(tool.DeviceError, "the terminal in %s refused the call: %.200s", t.Room, refusal.Message).
			WithHint("it may be older than the hub; upgrade it")
	}
	return tool.Result(result), t.explain(err)
}

// explain blames the link for an error that came with its loss.
func (t *Terminal) explain(err error) error {
	if _, unsent := errors.AsType[*rpc.NotSent](err); err != nil && !unsent && t.link.Context().Err() != nil {
		return fmt.Errorf("the link to %s dropped (%w)", t.Room, context.Cause(t.link.Context()))
	}
	return err
}

// Ask posts JSON to one of the terminal's routes, and reads its JSON answer.
func (t *Terminal) Ask(ctx context.Context, path string, question, answer any) error {
	body, err := json.Marshal(question)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://terminal"+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := rpc.Send(t.transport, request)
	if err != nil {
		return t.explain(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(response.Body, 500))
		return tool.Faultf(tool.DeviceError, "the terminal in %s answered: %s", t.Room, bytes.TrimSpace(text))
	}
	return t.explain(rpc.Messages(response, func(data []byte) error { return json.Unmarshal(data, answer) }))
}
