package tokens_test

import (
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/protocol/tool"
)

func withLights(t *testing.T, backend string) rig.Option {
	dir := rig.Files(t, map[string]string{"agent.yaml": "mcp: {services: [{builtin: home.lights, backend: " + backend + "}]}"})
	return rig.Flags("--config", filepath.Join(dir, "agent.yaml"))
}

func TestAllLightsAreThoseOfTheTokensRooms(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t, withLights(t, "{type: simulated, rooms: [den, hall, loft]}"))
	token := hub.Token("child", "--rooms", "den,loft,shed")
	child, parent := hub.Connect("/mcp", token), hub.Connect("/mcp", hub.Token("parent"))
	const set = "home_lights_set_state"
	want := func(room, state string) {
		t.Helper()
		got := hub.Run("call", "home_lights_get_state", "room="+room).OK()
		if !strings.Contains(strings.Join(strings.Fields(got), ""), state) {
			t.Errorf("%s is %s, want %s", room, got, state)
		}
	}
	parent.Call(set, rig.Args{"room": "den", "brightness": 30}).OK()
	parent.Call(set, rig.Args{"room": "all", "state": "off"}).OK()
	want("all", `"state":"off"`)
	child.Call(set, rig.Args{"room": "All", "state": "on"}).OK()
	want("den", `"brightness":30`)
	want("loft", `"brightness":100`)
	want("hall", `"state":"off"`)

	hub.Restart(withLights(t, `{type: http, url: "http://`+rig.Reserve(t)+`"}`)) // which might take "all" as the house
	hub.Connect("/mcp", token).Call(set, rig.Args{"room": "all"}).Fails(tool.PermissionDenied)
}
