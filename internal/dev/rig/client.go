package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"comstar/internal/dev/wait"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// The newest MCP revision of each kind.
const (
	Session   = "2025-11-25"
	Stateless = "2026-07-28"
)

// A Client is the official Go SDK's.
type Client struct {
	*mcp.ClientSession

	t testing.TB
}

// Connect opens a client of the [Session] revision on one of the hub's paths.
func (h *Hub) Connect(path, token string) *Client {
	h.t.Helper()
	return Connect(h.t, Transport(h.URL+path, token, nil), Session, nil)
}

// Transport is streamable HTTP with a bearer token. Base may be nil.
func Transport(url, token string, base http.RoundTripper) mcp.Transport {
	if base == nil {
		base = &http.Transport{}
	}
	signed := &oauth2.Transport{Base: base, Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})}
	return &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: signed}}
}

// Stdio is a transport through `comstar stdio`.
func (h *Hub) Stdio(path, token string) mcp.Transport {
	h.t.Helper()
	cmd := Command(h.t, []string{"COMSTAR_TOKEN=" + token}, Binary(h.t, HubProgram), "stdio", "--url", h.URL+path)
	cmd.Stderr = &newProcess(h.t, "comstar stdio").log
	return &mcp.CommandTransport{Command: cmd}
}

// Connect opens a client, and requires that it gets the revision it asks for. Options may be nil.
func Connect(t testing.TB, transport mcp.Transport, revision string, options *mcp.ClientOptions) *Client {
	t.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "rig", Version: "1"}, options)
	session, err := client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	check(t, err)
	t.Cleanup(func() { _ = session.Close() })
	if got := session.InitializeResult().ProtocolVersion; got != revision {
		t.Fatalf("asked for revision %s, got %s", revision, got)
	}
	return &Client{session, t}
}

// Names lists the client's tools.
func (c *Client) Names() (names []string) {
	c.t.Helper()
	for listed, err := range c.Tools(c.t.Context(), nil) {
		check(c.t, err)
		names = append(names, listed.Name)
	}
	return names
}

// Args are a call's arguments.
type Args map[string]any

// An Answer is what came of a call. Its Object is the result's, or the fault's.
type Answer struct {
	Object
	Fault  *tool.Fault // nil on success
	Err    error       // set when there is no result at all
	Result *mcp.CallToolResult
}

// Call calls a tool, and holds the result to the shape that comstar's own have.
// It may be used from any goroutine.
func (c *Client) Call(name string, args Args) Answer {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), wait.Patience)
	defer cancel()
	answer := Answer{Object: Object{t: c.t}}
	params := &mcp.CallToolParams{Name: name}
	if args != nil {
		params.Arguments = args
	}
	if answer.Result, answer.Err = c.CallTool(ctx, params); answer.Err != nil {
		answer.Body = fmt.Appendf(nil, "no result (%v)", answer.Err)
		return answer
	}
	if blocks := answer.Result.Content; len(blocks) > 0 {
		if text, ok := blocks[0].(*mcp.TextContent); ok {
			answer.Body = []byte(text.Text)
		}
	}
	structured, _ := json.Marshal(answer.Result.StructuredContent)
	if name == terminal.Screenshot.Name && !answer.Result.IsError {
		if string(structured) != "null" {
			c.t.Errorf("a picture came with structuredContent %s, which hides it from some models", structured)
		}
		return answer
	}
	if !answer.Result.IsError {
		answer.Is(string(structured))
		return answer
	}
	answer.Fault = &tool.Fault{}
	if json.Unmarshal(answer.Body, answer.Fault) != nil || !answer.Has(`{"ok":false}`) || string(structured) != "null" {
		c.t.Errorf("%s failed in the wrong shape: text %s, structuredContent %s", name, answer.Body, structured)
	}
	return answer
}

// Go starts a call, and returns a function that waits for its answer.
func (c *Client) Go(name string, args Args) (wait func() Answer) {
	var answer Answer
	done := make(chan struct{})
	go func() {
		defer close(done)
		answer = c.Call(name, args)
	}()
	c.t.Cleanup(func() { <-done })
	return func() Answer {
		<-done
		return answer
	}
}

// Succeeded reports whether the tool answered without a fault.
func (a Answer) Succeeded() bool { return a.Err == nil && a.Fault == nil }

// OK requires success.
func (a Answer) OK() Answer {
	a.t.Helper()
	if !a.Succeeded() {
		a.t.Fatalf("the call failed: %s", a.Body)
	}
	return a
}

// Fails requires a fault with this code, and returns it.
func (a Answer) Fails(code tool.Code) tool.Fault {
	a.t.Helper()
	if a.Fault == nil || a.Fault.Code != code {
		a.t.Fatalf("got %s, want %s", a.Body, code)
	}
	return *a.Fault
}
