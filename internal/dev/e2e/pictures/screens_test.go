//go:build pictures

package pictures

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/dev/mediatest"
	"comstar/internal/dev/phototest"
	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

type panel struct{ width, height int }

var small, large = panel{480, 320}, panel{1280, 720}

func (p panel) group() string { return fmt.Sprintf("terminal-%dx%d", p.width, p.height) }

func (p panel) option(t *testing.T) rig.Option {
	dir := rig.Files(t, map[string]string{"bridge.yaml": fmt.Sprintf("screen: {width: %d, height: %d}", p.width, p.height)})
	return rig.Flags("--config", filepath.Join(dir, "bridge.yaml"))
}

// radio returns the URL of ten minutes of music.
func radio(t *testing.T) string {
	tone := mediatest.Tone(t, "tone.wav", 440, 600, "-ar", "8000")
	return mediatest.Serve(t, map[string]http.HandlerFunc{"/": func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Icy-Name", "Evening Jazz")
		mediatest.File("audio/wav", tone)(w, r)
	}})
}

// photographScreens takes a real bridge through its states. Package display draws those that need a voice, a network or a night.
func photographScreens(t *testing.T) {
	for _, p := range []panel{small, large} {
		t.Run(p.group(), func(t *testing.T) { photographScreen(t, p) })
	}
}

func photographScreen(t *testing.T, p panel) {
	hub := rig.StartHub(t, configured(t, map[string]string{
		"agent.yaml": "fetch: {allow: [127.0.0.1]}\nmcp: {services: [{builtin: iot.alert, backend: {type: terminals}}]}",
	}))
	sound := pulsetest.Start(t)
	term := hub.AddTerminal("Kitchen", p.option(t), rig.Env(sound.Env()...), rig.Flags("--audio", "pulse"))
	client := hub.Connect("/mcp", hub.Token("ada"))
	photograph := func(name string) { save(t, p.group(), name, term.Screen()) }
	after := func(name, tool string, args rig.Args) {
		t.Helper()
		client.Call(tool, args).OK()
		photograph(name)
	}
	await := func(tool, words string) {
		t.Helper()
		wait.For(t, tool+" to say "+words, func() bool { return strings.Contains(string(client.Call(tool, nil).Body), words) })
	}

	await("mic_status", `"deviceOk":true`)
	after("empty-avatar", "set_display", rig.Args{"mode": "avatar"})
	after("empty-blank", "set_display", rig.Args{"mode": "blank"})
	after("empty-clock", "set_display", rig.Args{"mode": "clock"})
	after("empty-asleep", "sleep_enter", nil)
	client.Call("sleep_exit", nil).OK()

	after("full-card", "show", rig.Args{"title": "Pancakes 🥞", "text": "- 250 g **flour**\n- 500 ml milk\n- 3 eggs\n\n1. Whisk.\n2. Rest.\n3. Fry."})
	photo := base64.StdEncoding.EncodeToString(phototest.Portrait(t, 800, 600))
	after("full-card-with-a-picture", "show", rig.Args{"title": "Front door", "text": "A parcel came.", "image": photo})
	client.Call("set_display", rig.Args{"mode": "clock"}).OK()
	client.Call("timer_set", rig.Args{"seconds": 600, "name": "pasta"}).OK()
	after("full-timers", "timer_set", rig.Args{"at": "7:30 am", "name": "wake up"})
	client.Call("media_play", rig.Args{"url": radio(t)}).OK()
	await("media_status", `"playing"`)
	photograph("full-timers-and-music")
	client.Call("media_stop", nil).OK()
	client.Call("timer_set", rig.Args{"seconds": 1, "name": "egg"}).OK()
	await("timer_list", `"ringing"`)
	photograph("full-ringing")
	client.Call("timer_cancel", rig.Args{"all": true}).OK()

	after("failing-alert", "iot_alert_trigger", rig.Args{"message": "Smoke in the garage. Leave the house now."})
	client.Call("iot_alert_clear", nil).OK()
	sound.UnplugMic(t)
	await("mic_status", `"deviceOk":false`)
	after("failing-no-microphone", "set_display", rig.Args{"mode": "avatar"})
	term.Post("mic", `{"muted":true}`).Want(http.StatusOK)
	term.Post("volume", `{"action":"mute","muted":true}`).Want(http.StatusOK)
	photograph("failing-muted")
	hub.Stop()
	term.Restart()
	photograph("failing-no-hub")
}
