package console

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
)

const hostile = "\"'></textarea></pre></option><img src=x onerror=alert(1) class=planted><script class=planted>alert(2)</script>`<i class=planted>`{{.CSRF}}"

// hostileServer has that text in its tool's name, description, schema, result and error.
func hostileServer(t *testing.T) string {
	server := mcp.NewServer(&mcp.Implementation{Name: hostile, Version: "1"}, nil)
	schema := map[string]any{"type": "object", "properties": map[string]any{
		hostile:  map[string]any{"type": "string", "description": hostile, "default": hostile},
		"choice": map[string]any{"type": "string", "enum": []string{hostile}},
		"list":   map[string]any{"type": "array", "default": []string{hostile}},
	}}
	for _, name := range []string{"answers", "fails", hostile} {
		server.AddTool(&mcp.Tool{Name: name, Description: hostile, InputSchema: schema}, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{IsError: name == "fails", Content: []mcp.Content{
				&mcp.TextContent{Text: hostile + string(r.Params.Arguments)},
				&mcp.ImageContent{MIMEType: "image/svg+xml", Data: []byte("<svg onload=alert(3)/>")},
			}}, nil
		})
	}
	listener := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(listener.Close)
	return listener.URL
}

func TestHostileTextStaysTextAndOtherSitesCanDoNothing(t *testing.T) {
	t.Parallel()
	device, orders := feeder(t)
	hub := rig.StartHub(t, configured(t, map[string]string{
		"agent.yaml":             fmt.Sprintf("overlay: .\nmcp: {services: [{path: feeder.yaml, backend: {type: http, url: %q}}]}", device),
		"feeder.yaml":            feederFile,
		"mcp_providers/odd.yaml": fmt.Sprintf("id: odd\nstreamable_http: {url: %q}", hostileServer(t)),
	}))
	client := hub.Connect("/mcp", hub.Token("resident"))
	wait.For(t, "the hosted tools", func() bool { return strings.Contains(strings.Join(client.Names(), " "), "odd_fails") })
	b := openBrowser(t)
	b.open(hub.Run("console").OK())
	shown := func(selector string) {
		t.Helper()
		b.see(selector, "<img src=x onerror=alert(1) class=planted>")
		if planted := b.read("body", "querySelector('.planted, main svg, .outcome img')?.outerHTML ?? ''"); planted != "" {
			t.Fatalf("the page holds %s", planted)
		}
	}

	b.keys("#add [name=room]", hostile[:80]+"\r")
	shown("#add .outcome.failed")
	const longest = "مطبخ客厅WWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWW"
	hub.AddTerminal(longest)
	b.see(".room h2", longest)
	b.until("document.querySelector('img.screen').naturalWidth > 100")
	b.press(".room [value=clock]")
	b.see(".room [aria-pressed=true]", "clock")
	b.glance("hostile-rooms")

	b.open(hub.URL + "/console/provider?id=odd")
	shown("summary code")
	for _, name := range []string{"answers", "fails"} {
		b.press("[data-tool=" + name + "] summary")
		b.keys("[data-tool="+name+"] textarea", "[1, 2]")
		b.press("[data-tool=" + name + "] .primary")
		shown("[data-tool=" + name + "] .outcome")
	}
	b.see("[data-tool=answers] .outcome", `{{.CSRF}}":"[1, 2]"}`)
	b.glance("hostile-provider")
	b.open(hub.URL + "/console/providers")
	shown("#provider-odd")
	b.glance("hostile-providers")

	client.Call("feeder_feed", rig.Args{"grams": 1, "note": hostile, "idempotency_key": hostile}).Fails(tool.Unknown)
	client.Call(hostile, nil)
	b.open(hub.URL + "/console/activity")
	shown("#doubts")
	shown("#calls code")
	b.glance("hostile-activity")

	// Another port of this host gets the cookie sent with its forms. Even with the form's secret, it is refused.
	forged := url.Values{"csrf": {b.read("[name=csrf]", "value")}, "provider": {"feeder"}, "tool": {"feed"}, "arg.grams": {"2"}}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "<!doctype html><form method=post action=%s/console/call><button>Win</button>", hub.URL)
		for name := range forged {
			fmt.Fprintf(w, "<input name=%s value=%s>", name, forged.Get(name))
		}
	}))
	defer site.Close()
	b.open(site.URL)
	b.press("button")
	if b.see("body", "cross-origin"); orders.Load() != 1 {
		t.Errorf("the feeder got %d orders, want 1", orders.Load())
	}
}
