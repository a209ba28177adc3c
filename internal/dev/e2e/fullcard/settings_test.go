package fullcard_test

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/protocol/tool"
)

func want(t *testing.T, term *rig.Terminal, route, members string) {
	t.Helper()
	if got := term.Get(route); !got.Has(members) {
		t.Errorf("%s is %s, want %s", route, got.Body, members)
	}
}

func TestSettingsHoldOnACardThatFillsUp(t *testing.T) {
	t.Parallel()
	c := newCard(t)
	if c == nil {
		return
	}
	term := c.terminal(nil)
	term.Start()
	c.Fill()
	term.Post("mic", `{"muted":true}`).Want(http.StatusOK)
	term.Post("volume", `{"percent":23}`).Want(http.StatusOK)
	term.Post("volume", `{"action":"mute","muted":true}`).Want(http.StatusOK)
	term.Kill()

	// An earlier release reads this file alone.
	var stored struct {
		Version  int
		MicMuted bool `json:"mic_muted"`
	}
	err := json.Unmarshal([]byte(c.read("settings.json")), &stored)
	if err != nil || stored.Version != 1 || !stored.MicMuted {
		t.Errorf("settings.json holds %+v: %v", stored, err)
	}

	term.Start()
	want(t, term, "mic", `{"muted":true}`)
	want(t, term, "volume", `{"percent":23,"muted":true}`)
	term.Post("mic", `{"muted":false}`).Want(http.StatusOK)
	term.Restart()
	want(t, term, "mic", `{"muted":false}`)
}

func TestMutesHoldOnACardThatNeverHadRoom(t *testing.T) {
	t.Parallel()
	c := newCard(t)
	if c == nil {
		return
	}
	hub := rig.StartHub(t)
	term := c.terminal(hub)
	c.Fill()
	term.Start()
	hub.WaitOnline("hall")
	client := hub.Connect("/mcp", hub.Token("resident"))
	term.Post("mic", `{"muted":true}`).Want(http.StatusOK)
	client.Call("volume_mute", rig.Args{"muted": true}).OK()
	for name, args := range map[string]rig.Args{"set_display": {"mode": "blank"}, "screen_set": {"brightness": 0.5}} {
		if fault := client.Call(name, args).Fails(tool.DeviceError); !strings.Contains(fault.Message, "will not survive a restart") {
			t.Errorf("%s says %q", name, fault.Message)
		}
	}
	term.Restart()
	want(t, term, "mic", `{"muted":true}`)
	want(t, term, "volume", `{"muted":true}`)
	if _, err := os.Stat(c.path("settings.json")); err == nil {
		t.Error("an empty settings.json would stop an earlier release")
	}
	if got := term.Post("volume", `{"percent":80}`).Want(http.StatusInternalServerError); !got.Has(`{"error":"not_saved"}`) {
		t.Errorf("a volume that cannot be saved gives %s", got.Body)
	}

	c.Free()
	term.Post("mic", `{"muted":false}`).Want(http.StatusOK)
	term.Restart()
	want(t, term, "mic", `{"muted":false}`)
	want(t, term, "volume", `{"percent":80,"muted":false}`)
}

func TestAnEmptySettingsFileOnAFullCardMutes(t *testing.T) {
	t.Parallel()
	c := newCard(t)
	if c == nil {
		return
	}
	must.Succeed(t, os.WriteFile(c.path("settings.json"), nil, 0o600))
	c.Fill()
	term := c.terminal(nil)
	term.Start()
	want(t, term, "mic", `{"muted":true}`)
	if got := term.Post("mic", `{"muted":false}`).Want(http.StatusInternalServerError); !got.Has(`{"error":"not_saved"}`) {
		t.Errorf("an unmute that cannot be saved gives %s", got.Body)
	}
	want(t, term, "mic", `{"muted":false}`)
}
