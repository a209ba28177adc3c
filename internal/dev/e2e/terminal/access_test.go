package terminal_test

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/protocol/tool"
)

const listTools = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`

func TestAGuestNeverReachesATerminal(t *testing.T) {
	t.Parallel()
	hub, term, _ := kitchen(t)
	guest := hub.Token("visitor", "--guest", "--rooms", "kitchen")
	for _, client := range []*rig.Client{
		hub.Connect("/mcp", guest),
		rig.Connect(t, rig.Transport(hub.URL+"/mcp", guest, nil), rig.Stateless, nil),
		rig.Connect(t, hub.Stdio("/mcp", guest), rig.Session, nil),
	} {
		if names := client.Names(); len(names) > 0 {
			t.Errorf("a guest sees %v", names)
		}
		for _, s := range tour() {
			client.Call(s.Name, s.Args).Fails(tool.PermissionDenied)
		}
		client.Call("sleep_enter", rig.Args{"room": "kitchen"}).Fails(tool.PermissionDenied)
	}
	for _, path := range []string{
		"/mcp/client.terminal", "/mcp/client.terminal/", kitchenPath, kitchenPath + "/",
		"/mcp/client.terminal/KITCHEN", "/mcp/client%2Eterminal%2Fkitchen", "/mcp/client.terminal/nowhere",
	} {
		hub.Post(path, guest, listTools).Want(http.StatusForbidden)
		rig.HTTP(t, http.MethodGet, hub.URL+path, "", "Authorization: Bearer "+guest).Want(http.StatusForbidden)
	}
	term.Get("sleep").Is(`{"ok":true,"sleeping":false}`)
}

func TestRooms(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	owner := hub.Token("resident")
	client := hub.Connect("/mcp", owner)
	client.Call("sleep_status", nil).Fails(tool.Unavailable)
	inKitchen, inLivingRoom := hub.AddTerminal("kitchen"), hub.AddTerminal("Living Room")

	for _, args := range []rig.Args{nil, {"room": "attic"}, {"room": "all"}} {
		if fault := client.Call("sleep_enter", args).Fails(tool.InvalidParams); !strings.Contains(fault.Message, "kitchen, living_room") {
			t.Errorf("%q does not name the rooms", fault.Message)
		}
	}
	client.Call("volume_set", rig.Args{"room": "Kitchen", "percent": 11}).OK()
	client.Call("volume_set", rig.Args{"room": "living-room", "percent": 22}).OK()
	if !volumeIs(inKitchen, 11)() || !volumeIs(inLivingRoom, 22)() {
		t.Error("a call reached the wrong room")
	}
	hub.Connect("/mcp/client.terminal/Living%20Room", owner).Call("volume_get", nil).Is(`{"percent":22,"muted":false}`)
	hub.Post("/mcp/client.terminal/attic", owner, listTools).Want(http.StatusNotFound)

	cook := hub.Token("cook", "--rooms", "KITCHEN")
	for _, path := range []string{"/mcp", "/mcp/client.terminal"} {
		limited := hub.Connect(path, cook)
		limited.Call("volume_get", nil).Is(`{"percent":11,"muted":false}`)
		limited.Call("sleep_enter", rig.Args{"room": "Living Room"}).Fails(tool.PermissionDenied)
		limited.Call("sleep_enter", rig.Args{"room": "attic"}).Fails(tool.PermissionDenied)
	}
	hub.Connect(kitchenPath, cook).Call("sleep_enter", rig.Args{"room": "living_room"}).Fails(tool.InvalidParams)
	hub.Post("/mcp/client.terminal/living_room", cook, listTools).Want(http.StatusForbidden)
	hub.Post("/mcp/client.terminal/attic", cook, listTools).Want(http.StatusForbidden)
	inLivingRoom.Get("sleep").Is(`{"ok":true,"sleeping":false}`)
}

func TestRevokingEndsOpenStreams(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	revoked := hub.Token("Resident")
	var tokens []struct{ ID, User string }
	if hub.Run("token", "list", "--json").JSON(&tokens); len(tokens) != 1 || tokens[0].User != "resident" {
		t.Fatalf("the tokens are %v", tokens)
	}
	kept := hub.Token("grace")
	session := rig.Open(t, http.MethodGet, hub.URL+"/mcp", "", "Authorization: Bearer "+revoked, "Mcp-Session-Id: s")
	defer session.Body.Close()
	stateless := rig.Open(t, http.MethodPost, hub.URL+"/mcp", `{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{
		"notifications":{"toolsListChanged":true},
		"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`,
		"Authorization: Bearer "+revoked, "Mcp-Protocol-Version: "+rig.Stateless, "Mcp-Method: subscriptions/listen")
	defer stateless.Body.Close()

	hub.Run("token", "revoke", tokens[0].ID).OK()
	for _, stream := range []*http.Response{session, stateless} {
		if text, err := io.ReadAll(stream.Body); err != nil || stream.Header.Get("Content-Type") != "text/event-stream" {
			t.Errorf("a stream gave %q and %v", text, err)
		}
	}
	hub.Post("/mcp", revoked, listTools).Want(http.StatusUnauthorized)
	hub.Kill()
	hub.Start()
	hub.Post("/mcp", revoked, listTools).Want(http.StatusUnauthorized)
	hub.Post("/mcp", kept, listTools).Want(http.StatusOK)
}

func TestSecretsAreNeitherStoredNorLogged(t *testing.T) {
	t.Parallel()
	hub, term := rig.StartHub(t), rig.NewTerminal(t)
	token, ticket := hub.Token("someone.stored"), hub.Run("invite", "kitchen").OK()
	paired := term.Run("pair", ticket)
	paired.OK()
	term.Start()
	until(t, hub.Connect("/mcp", token), "sleep_status", `{"sleeping":false}`)
	hub.Post("/mcp", token+"x", listTools).Want(http.StatusUnauthorized)
	hub.WaitLog(`msg=call user=someone.stored .*tool=sleep_status room=kitchen outcome=ok`)

	var stored []byte
	files, _ := filepath.Glob(filepath.Join(hub.Data, "hub.db*"))
	for _, path := range files {
		data, _ := os.ReadFile(path)
		stored = append(stored, data...)
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not private: %v, %v", path, info.Mode(), err)
		}
	}
	if !bytes.Contains(stored, []byte("someone.stored")) {
		t.Fatalf("the token's record is not in %v", files)
	}
	for place, text := range map[string]string{
		"the database": string(stored), "the hub's log": hub.Log(), "the terminal's log": term.Log(),
		"pair's output": paired.Stdout + paired.Stderr, "the token list": hub.Run("token", "list", "--json").OK(),
	} {
		if strings.Contains(text, token[len(token)-20:]) || strings.Contains(text, ticket) {
			t.Errorf("%s holds a secret", place)
		}
	}
}
