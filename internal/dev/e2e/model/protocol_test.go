package model

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
)

// sloppyHub hosts a server whose schemas are as people write them. Its tools answer with their arguments.
func sloppyHub(t *testing.T) (hub *rig.Hub, token string) {
	const tools = `{"tools":[
		{"name":"count","inputSchema":{"properties":{"n":{"type":"int","required":true}}}},
		{"name":"pay","inputSchema":{"type":"object","properties":{"sum":{"type":"money"}}}},
		{"name":"page","inputSchema":{"type":"object","properties":{"$top":{}},"required":["$top"]}}]}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := rpc.Read(w, r)
		switch {
		case request == nil:
		case request.ID == nil:
			w.WriteHeader(http.StatusAccepted)
		case request.Method == "initialize":
			rpc.Respond(w, request, []byte(`{"protocolVersion":"2025-03-26","capabilities":{"tools":{}}}`), nil)
		case request.Method == "tools/list":
			rpc.Respond(w, request, []byte(tools), nil)
		case request.Method == "tools/call":
			rpc.Respond(w, request, json.RawMessage(tool.Success(request.Arguments)), nil)
		default:
			http.Error(w, "no such thing", http.StatusNotFound)
		}
	}))
	t.Cleanup(server.Close)
	hub = rig.StartHub(t, rig.Flags("--config", filepath.Join(rig.Files(t, map[string]string{
		"agent.yaml": "mcp: {providers: [{path: shop.yaml}]}",
		"shop.yaml":  fmt.Sprintf("id: shop\nstreamable_http: {url: %q}", server.URL),
	}), "agent.yaml")))
	token = hub.Token("ada")
	client := hub.Connect("/mcp", token)
	wait.For(t, "the shop's tools", func() bool { return slices.Contains(client.Names(), "shop_count") })
	return hub, token
}

func TestAnInvalidSchemaHarmsNoOtherTool(t *testing.T) {
	t.Parallel()
	hub, token := sloppyHub(t)
	list := string(hub.Post("/mcp", token, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`).Body)
	if !strings.Contains(list, `"n":{"type":"integer"}`) || strings.Contains(list, "shop_pay") || strings.Contains(list, "shop_page") {
		t.Errorf("the list is %s", list)
	}
	client := hub.Connect("/mcp", token)
	client.Call("shop_count", rig.Args{"n": "40", "note": ""}).OK().Is(`{"n":"40","note":""}`)
	client.Call("shop_page", rig.Args{"$top": 1}).OK()
	report := hub.Run("doctor", "--json").OK()
	for _, words := range []string{"tools left out: 2", "money", "$top"} {
		if !strings.Contains(report, words) {
			t.Errorf("the doctor does not say %q:\n%s", words, report)
		}
	}
}

// outcomes gives each answer's id, and its error or how many blocks its result has. A replay has two.
func outcomes(t *testing.T, answers []json.RawMessage) string {
	var all []string
	for _, answer := range answers {
		message, err := rpc.ParseMessage(answer)
		if err != nil {
			t.Fatalf("%s: %v", answer, err)
		}
		outcome := fmt.Sprint(len(tool.Result(message.Result).Parts().Content))
		if message.Error != nil {
			outcome = "error"
		}
		all = append(all, string(message.ID)+":"+outcome)
	}
	return strings.Join(all, " ")
}

func TestABatchIsServedWhereItWasNegotiated(t *testing.T) {
	t.Parallel()
	hub, token := sloppyHub(t)
	const notification, want = `{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}`, "1:1 2:1 null:error 3:error 4:error"
	batch := func(name string) string {
		return fmt.Sprintf(`[{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%[1]q,"arguments":{"n":1}}},%[2]s,`+
			`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":%[1]q,"arguments":{"n":1}}},7,`+
			`{"jsonrpc":"2.0","id":3,"method":"initialize"},{"jsonrpc":"2.0","id":4,"method":"nothing"}]`, name, notification)
	}
	for path, name := range map[string]string{"/mcp": "shop_count", "/mcp/shop": "count"} {
		var answers []json.RawMessage
		for line := range strings.Lines(string(hub.Post(path, token, batch(name)).Want(http.StatusOK).Body)) {
			if data, ok := strings.CutPrefix(line, "data: "); ok {
				answers = append(answers, []byte(data))
			}
		}
		if got := outcomes(t, answers); got != want {
			t.Errorf("%s answered %s, want %s", path, got, want)
		}
	}

	relay := rig.Command(t, []string{"COMSTAR_TOKEN=" + token}, rig.Binary(t, rig.HubProgram), "stdio", "--url", hub.URL+"/mcp")
	relay.Stdin = strings.NewReader(batch("shop_count") + "\n")
	var answers []json.RawMessage
	if out, err := relay.Output(); err != nil || json.Unmarshal(out, &answers) != nil || outcomes(t, answers) != want {
		t.Errorf("stdio answered %s, and %v", out, err)
	}

	notifications := func(count int) string { return "[" + strings.Repeat(notification+",", count-1) + notification + "]" }
	hub.Post("/mcp", token, notifications(32), "Mcp-Protocol-Version: 2025-03-26").Want(http.StatusAccepted)
	hub.Post("/mcp", token, notifications(33)).Want(http.StatusBadRequest)
	hub.Post("/mcp", token, "[]").Want(http.StatusBadRequest)
	for _, revision := range []string{"2025-06-18", rig.Session, rig.Stateless} {
		hub.Post("/mcp", token, notifications(1), "Mcp-Protocol-Version: "+revision).Want(http.StatusBadRequest)
	}
	for _, path := range []string{"/mcp", "/mcp/shop"} {
		rig.HTTP(t, http.MethodGet, hub.URL+path, "", "Authorization: Bearer "+token).Want(http.StatusMethodNotAllowed)
	}
}
