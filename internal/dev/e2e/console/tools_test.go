package console

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

const orderSchema = `{"type":"object","required":["weight"],"properties":{
	"weight":{"type":"number","description":"In kilograms.","exclusiveMinimum":0},
	"count":{"type":"integer"},
	"serial":{"type":"integer"},
	"note":{"type":"string"},
	"postcode":{"anyOf":[{"type":"string"},{"type":"null"}]},
	"colour":{"$ref":"#/$defs/colour"},
	"size":{"type":"integer","enum":[10,20],"default":10},
	"gift":{"type":"boolean"},
	"api_key":{"type":"string"},
	"parts":{"type":"array","items":{"$ref":"#/$defs/part"}}},
"$defs":{
	"colour":{"enum":["red","green"]},
	"part":{"type":"object","required":["name"],"properties":{"name":{"type":"string"},"within":{"$ref":"#/$defs/part"}}}}}`

// silence is a WAV file of one second.
func silence() []byte {
	const samples = 8000
	header := []uint32{16, 1 | 1<<16, samples, samples, 1 | 8<<16}
	wav, _ := binary.Append(append(binary.LittleEndian.AppendUint32([]byte("RIFF"), 36+samples), "WAVEfmt "...), binary.LittleEndian, header)
	return append(binary.LittleEndian.AppendUint32(append(wav, "data"...), samples), strings.Repeat("\x80", samples)...)
}

// shop has a tool that echoes its arguments, and one for each kind of result.
func shop(t *testing.T) (url string, orders *atomic.Int32) {
	server, orders := mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1"}, nil), new(atomic.Int32)
	text := func(text string) mcp.Content { return &mcp.TextContent{Text: text} }
	server.AddTool(&mcp.Tool{Name: "order", Description: "Order a parcel.", InputSchema: json.RawMessage(orderSchema)},
		func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			orders.Add(1)
			return &mcp.CallToolResult{Content: []mcp.Content{text("got " + string(r.Params.Arguments))}}, nil
		})
	for name, result := range map[string]mcp.CallToolResult{
		"refuses": {IsError: true, Content: []mcp.Content{text("The order failed."), text("The card has expired.")}},
		"shrugs":  {Content: []mcp.Content{text(`{"success":false}`)}},
		"shows": {StructuredContent: map[string]int{"stock": 7}, Content: []mcp.Content{
			text("Here it is."),
			&mcp.AudioContent{MIMEType: "audio/wav", Data: silence()},
			&mcp.ResourceLink{Name: "Catalogue", URI: "https://shop.example/catalogue"},
			&mcp.ResourceLink{Name: "Trap", URI: "javascript:alert(1)"},
			&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "shop://terms", Text: "No returns."}},
			&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "shop://page", MIMEType: "text/html", Blob: []byte("<b>")}},
		}},
	} {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return &result, nil })
	}
	serve := func(*http.Request) *mcp.Server { return server }
	listener := httptest.NewServer(mcp.NewStreamableHTTPHandler(serve, &mcp.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(listener.Close)
	return listener.URL, orders
}

func TestAToolsFormAndItsResult(t *testing.T) {
	t.Parallel()
	address, orders := shop(t)
	hub := rig.StartHub(t, configured(t, map[string]string{
		"agent.yaml":              "overlay: .\nmcp: {services: [{builtin: home.security, backend: {type: simulated}}]}",
		"mcp_providers/shop.yaml": fmt.Sprintf("id: shop\nstreamable_http: {url: %q}", address),
	}))
	client := hub.Connect("/mcp", hub.Token("resident"))
	wait.For(t, "the hosted tools", func() bool { return strings.Contains(strings.Join(client.Names(), " "), "shop_order") })
	b := openBrowser(t)
	b.open(hub.Run("console").OK())

	b.open(hub.URL + "/console/provider?id=home.security")
	if kind := b.read(`[data-tool=disarm] [name="arg.code"]`, "type"); kind != "password" {
		t.Errorf("the alarm's code is typed into a field of type %s", kind)
	}

	b.open(hub.URL + "/console/provider?id=shop")
	fillInAnOrder(b)
	readEachKindOfResult(b)
	b.look("tools")

	if _, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}); err != nil {
		t.Fatal(err)
	}
	b.open(hub.URL + "/console/provider?id=shop")
	b.press("[data-tool=order] summary")
	b.keys(`[name="arg.weight"]`, "2")
	b.press("[name=add]")
	b.keys(`[name="arg.parts/#1/name"]`, "lid")
	b.press("[data-tool=order] .primary")
	if b.see("#outcome", `got {"parts":[{"name":"lid"}],"weight":2}`); orders.Load() != 2 {
		t.Errorf("the shop got %d orders, want 2", orders.Load())
	}
}

func fillInAnOrder(b *browser) {
	b.press("[data-tool=order] summary")
	for name, keys := range map[string]string{
		"weight": ".5", "count": "05", "serial": "18446744073709551617", "note": "\rone\rtwo", "postcode": "90210", "colour": "g", "size": "2",
	} {
		b.keys(`[name="arg.`+name+`"]`, keys)
	}
	b.keys(`[name="arg.api_key"]`, "k")
	b.until(`(data => (data.setData("text", "1\n2"), !document.activeElement.dispatchEvent(
		new ClipboardEvent("paste", {clipboardData: data, bubbles: true, cancelable: true}))))(new DataTransfer())`)
	for i, name := range []string{"lid", "box"} {
		b.press("[name=add]")
		b.until(`document.activeElement.name === "arg.parts/#%d/name"`, i+1)
		run(b, chromedp.KeyEvent(name))
	}
	b.press(`[name=remove][value="parts/#1"]`)
	b.until(`document.activeElement.name === "add"`)
	b.keys(`[name="as.parts/#2/within"]`, "f")
	b.keys(`[name="arg.parts/#2/within/name"]`, "crate")
	b.keys(`[name="as."]`, "J")
	b.until(`document.querySelector('[name="json."]')`)
	b.keys(`[name="as."]`, "f")
	b.until(`getComputedStyle(document.querySelector('[name="arg.api_key"]')).webkitTextSecurity === "disc"`)
	b.keys(`[name="arg.weight"]`, "\r")
	b.see("[data-tool=order] .outcome", `got {"api_key":"k1\n2","colour":"green","count":5,"note":"\none\ntwo",`+
		`"parts":[{"name":"box","within":{"name":"crate"}}],"postcode":"90210","serial":18446744073709551617,"size":20,"weight":0.5}`)
}

func readEachKindOfResult(b *browser) {
	for _, name := range []string{"refuses", "shrugs", "shows"} {
		b.press("[data-tool=" + name + "] summary")
		b.press("[data-tool=" + name + "] .primary")
	}
	b.see("[data-tool=refuses] .outcome.failed", "The order failed.")
	b.see("[data-tool=refuses] .outcome.failed", "The card has expired.")
	b.see("[data-tool=shrugs] .outcome.failed", `"success": false`)
	for _, text := range []string{"Here it is.", `"stock": 7`, "No returns.", "shop://terms", "javascript:alert(1)", "text/html, 3 bytes"} {
		b.see("[data-tool=shows] .outcome:not(.failed)", text)
	}
	b.until("document.querySelector('.outcome audio').duration === 1")
	const links = `querySelectorAll("a").values().map(a => a.href).toArray().join(" ")`
	if got := b.read("[data-tool=shows] .outcome", links); got != "https://shop.example/catalogue data:application/octet-stream;base64,PGI+" {
		b.t.Errorf("its links lead to %s", got)
	}
}
