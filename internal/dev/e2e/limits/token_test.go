package limits

import (
	"net/http"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/protocol/tool"
)

// These assert refusals and counts, which hold under the race detector too. `make memory` measures bytes.

func TestArgumentsOfManyValuesStopAtTheHub(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	for _, c := range []struct{ path, body, want string }{
		{"/mcp", call("volume_get", keys(300_000)), "100,000 JSON values"},
		{"/mcp/client.remote/den", call("act", `{"rows":`+list("0", 100_000)+"}"), "100,000 JSON values"},
		{"/mcp", call("child_act", strings.Repeat(`{"a":`, 200)+"0"+strings.Repeat("}", 200)), "nested 200 deep"},
		{"/mcp", `{"jsonrpc":"2.0","method":"ping","id":"` + strings.Repeat("x", 1024) + `"}`, "at most 1 KiB"},
		{"/mcp", request("tools/call", `{"name":"volume_get","_meta":{"progressToken":`+keys(200)+`}}`), "at most 1 KiB"},
		{"/mcp", call("den_notes_add", `{"rows":`+list("{}", 20_001)+"}"), "20,000 items"},
		{"/mcp", call("den_notes_add", `{"text":"`+strings.Repeat("<", 1<<20)+`"}`), "over 5 MiB"},
	} {
		if got := h.Post(c.path, h.token, c.body); !strings.Contains(string(got.Body), c.want) {
			t.Errorf("%.100s gave %.200s, want %q", c.body, got.Body, c.want)
		}
	}
	h.Post("/mcp", h.token, request("ping", "{}"), tinyHeaders(200)...).Want(http.StatusRequestHeaderFieldsTooLarge)

	// With the terminal away, only the hub can find a mistake.
	h.den.Stop()
	h.WaitOffline("den")
	client := h.Connect("/mcp", h.token)
	client.Call("volume_get", rig.Args{"loud": true}).Fails(tool.InvalidParams)
	client.Call("show", rig.Args{"text": strings.Repeat("x", 2<<20)}).Fails(tool.InvalidParams)
	client.Call("volume_get", nil).Fails(tool.Unavailable)
}

// This runs alone, since under the race detector the results take seconds of a core from each call's limit.
func TestUnreadResultsStopAtTheTokensBudget(t *testing.T) {
	h := newHome(t)
	large := call("remote_act", wish{Size: 15_000_000}.String())
	if got := h.flood(4, "/mcp", large, stalls); got["ok"] != 2 || got["done, dropped"] != 2 {
		t.Errorf("four unread results of 15 MB: %s; want 2 held, and 2 dropped but known as done", got)
	}
	if listed := h.Run("reconcile", "--list", "--json").OK(); listed != "[]" {
		t.Errorf("in doubt: %s", listed)
	}
	h.Connect("/mcp", h.token).Call("volume_get", nil).OK()
	h.token = h.Token("neighbour")
	if got := h.flood(1, "/mcp", large, reads); got["ok"] != 1 {
		t.Errorf("another token's large result: %s", got)
	}
}
