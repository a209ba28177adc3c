// Package model tests what a model sees of a real hub.
package model

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
)

func TestMain(m *testing.M) { rig.Main(m) }

const feeder = "name: feeder\nmethods: [{name: feed, input: {grams: {type: int, range: [1, 200], required: true}}}]\n"

func TestAHouse(t *testing.T) {
	dir := rig.Files(t, map[string]string{
		"feeder.yaml": feeder,
		"bridge.yaml": "mcp: {services: [{path: feeder.yaml, backend: {type: simulated}}]}\n",
		"agent.yaml": "overlay: overlay\nvision: {url: 'http://" + rig.Reserve(t) + "', cameras: {porch: terminal}}\n" +
			"mcp: {services: [{builtin: home.lights, guest_allowed: true, backend: {type: simulated}}]}\n",
		"overlay/agent_providers/plain.yaml": "id: plain\nmcp_providers: [client.terminal]\n",
		"overlay/agent_providers/lamps.yaml": "id: lamps\nmcp_providers: [home.lights]\n",
	})
	hub := rig.StartHub(t, rig.Flags("--config", filepath.Join(dir, "agent.yaml")))
	hub.AddTerminal("kitchen", rig.Flags("--config", filepath.Join(dir, "bridge.yaml")))
	hub.AddTerminal("Back Hall").Stop()
	hub.WaitOffline("Back Hall")
	owner := hub.Connect("/mcp", hub.Token("ada"))
	wait.For(t, "the feeder", func() bool { return slices.Contains(owner.Names(), "kitchen_feeder_feed") })
	wait.For(t, "the microphone", func() bool { return owner.Call("mic_status", rig.Args{"room": "kitchen"}).Has(`{"deviceOk":true}`) })

	eachSeesItsOwnRooms(t, hub, owner)
	looseArgumentsAreTheSameCall(hub, owner)
	for _, revision := range []string{"2024-11-05", "2025-03-26", "2025-06-18", rig.Session, rig.Stateless} {
		told := rig.Connect(t, rig.Transport(hub.URL+"/mcp", hub.Token("ada"), nil), revision, nil).InitializeResult().Instructions
		if !strings.Contains(told, "list_rooms") || !strings.Contains(told, "UNKNOWN") {
			t.Errorf("a client of %s is told %q", revision, told)
		}
	}
	for listed, err := range owner.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		hints := listed.Annotations
		if hints.Title == "" || hints.DestructiveHint == nil || hints.OpenWorldHint == nil {
			t.Fatalf("%s has the annotations %+v", listed.Name, hints)
		}
		cautious := listed.Name == "kitchen_feeder_feed"
		if *hints.DestructiveHint != cautious || *hints.OpenWorldHint != (cautious || listed.Name == "media_play" || listed.Name == "show") {
			t.Errorf("%s is destructive: %v, open: %v", listed.Name, *hints.DestructiveHint, *hints.OpenWorldHint)
		}
		if (listed.OutputSchema == nil) != (listed.Name == "screenshot" || listed.Name == "kitchen_feeder_feed") {
			t.Errorf("%s has the output schema %v", listed.Name, listed.OutputSchema)
		}
		if input, _ := json.Marshal(listed.InputSchema); listed.Name == "list_rooms" && strings.Contains(string(input), "room") {
			t.Errorf("list_rooms takes %s", input)
		}
	}
}

func eachSeesItsOwnRooms(t *testing.T, hub *rig.Hub, owner *rig.Client) {
	const (
		hall    = `{"room":"back_hall","online":false,"camera":false}`
		bare    = `{"room":"kitchen","online":true,"screen":true,"speaker":true,"microphone":true,"camera":false`
		kitchen = bare + `,"services":[{"name":"feeder"}]}`
		porch   = `{"room":"porch","camera":true}`
	)
	sees := func(client *rig.Client, rooms ...string) {
		t.Helper()
		client.Call("list_rooms", nil).OK().Is(`{"rooms":[` + strings.Join(rooms, ",") + `]}`)
	}
	sees(owner, hall, kitchen, porch)
	sees(hub.Connect("/mcp/client.terminal/kitchen", hub.Token("ada")), kitchen)
	sees(hub.Connect("/mcp", hub.Token("sam", "--rooms", "back hall")), hall)
	sees(hub.Connect("/mcp", hub.Token("sam", "--rooms", "attic")))
	sees(hub.Connect("/mcp", hub.Token("bot", "--agent", "plain")), hall, bare+"}")
	for _, flags := range [][]string{{"--guest"}, {"--agent", "lamps"}} {
		client := hub.Connect("/mcp", hub.Token("visitor", flags...))
		client.Call("list_rooms", nil).Fails(tool.PermissionDenied)
		if told := client.InitializeResult().Instructions; strings.Contains(told, "list_rooms") || !strings.Contains(told, "UNKNOWN") {
			t.Errorf("a token with %v is told %q", flags, told)
		}
	}
}

func looseArgumentsAreTheSameCall(hub *rig.Hub, owner *rig.Client) {
	owner.Call("volume_set", rig.Args{"room": "kitchen", "percent": "40"}).OK().Is(`{"ok":true,"percent":40,"muted":false}`)
	owner.Call("volume_set", rig.Args{"room": "kitchen", "percent": "loud"}).Fails(tool.InvalidParams)
	for _, delta := range []any{5, "5"} {
		arguments := rig.Args{"room": "kitchen", "delta": delta, "idempotency_key": "once"}
		owner.Call("volume_adjust", arguments).OK().Is(`{"ok":true,"percent":45,"muted":false}`)
	}
	owner.Call("home_lights_set_state", rig.Args{"room": "Sun Room", "state": "On", "brightness": ""}).OK()
	hub.WaitLog(`provider=home.lights tool=set_state room=sun_room outcome=ok`)
}
