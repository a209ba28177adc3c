//go:build pictures

package pictures

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"comstar/internal/dev/cameratest"
	"comstar/internal/dev/must"
	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/recognizertest"
	"comstar/internal/dev/rig"
	"comstar/internal/protocol/tool"
)

const household = `
fetch: {allow: [127.0.0.1]}
vision: {url: %q, cameras: {hall: %q}}
mcp:
  services:
    - {builtin: home.lights, backend: {type: simulated}}
    - {path: feeder.yaml, backend: {type: http, url: %q}}
routines:
  bins: {at: 19:00, days: [tue, fri], room: kitchen, user: ada, tool: show, arguments: {text: The bins go out tonight.}}
  doorbell: {on: button, room: hall, user: ada, tool: play_tone, arguments: {tone: attention}}
`

const feederFile = `
name: feeder
methods:
  - name: feed
    description: Drop food into the bowl.
    input:
      grams: {type: int, range: [1, 500], required: true}
      note: {type: string}
`

func configured(t *testing.T, files map[string]string) rig.Option {
	return rig.Flags("--config", filepath.Join(rig.Files(t, files), "agent.yaml"))
}

// A home is a hub, and a browser that looks at its console.
type home struct {
	*browser
	hub *rig.Hub

	config        string
	faces         *recognizertest.Server
	sound         *pulsetest.Rig
	kitchen, hall *rig.Terminal
	client        *rig.Client
}

func photographConsole(t *testing.T, b *browser) {
	h := &home{browser: b, config: filepath.Join(rig.Files(t, map[string]string{"agent.yaml": "{}", "feeder.yaml": feederFile}), "agent.yaml")}
	h.hub = rig.StartHub(t, rig.Flags("--config", h.config))
	h.whenEmpty()
	h.moveIn()
	h.whenFull()
	h.whenFailing()
}

func (h *home) visit(path string) { h.t.Helper(); h.open(h.hub.URL + "/console/" + path) }

func (h *home) tour(state string, pages ...string) {
	h.t.Helper()
	for _, page := range pages {
		h.visit(page)
		h.photograph(state + "-" + strings.NewReplacer("?id=", "-", "rooms/", "room-").Replace(page))
		if run(h.browser, chromedp.Evaluate[bool](`!document.getElementById("adrift").hidden`)) {
			h.t.Errorf("the page %s says that the hub is not answering", page)
		}
	}
}

func (h *home) whenEmpty() {
	h.visit("")
	h.photograph("empty-login")
	h.visit("login?code=spent")
	h.photograph("failing-login")
	h.open(h.authorization())
	h.photograph("empty-oauth-login")
	h.open(h.hub.Run("console").OK())
	h.see("h1", "client")
	h.photograph("empty-oauth")
	h.visit("")
	h.photograph("empty-rooms")
	h.tour("empty", "providers", "routines", "activity", "people")
}

// authorization registers an OAuth client, and returns the link that it would send a person to.
func (h *home) authorization() string {
	const redirect = "https://assistant.example/callback"
	var client struct {
		ID string `json:"client_id"`
	}
	registration := fmt.Sprintf(`{"client_name":"An assistant","redirect_uris":[%q],"token_endpoint_auth_method":"none"}`, redirect)
	rig.HTTP(h.t, http.MethodPost, h.hub.URL+"/oauth/register", registration).Want(http.StatusCreated).Decode(&client)
	return h.hub.URL + "/oauth/authorize?" + url.Values{
		"response_type": {"code"}, "client_id": {client.ID}, "redirect_uri": {redirect},
		"code_challenge": {strings.Repeat("A", 43)}, "code_challenge_method": {"S256"},
	}.Encode()
}

// feeder returns the URL of a device that hangs up on an order of 13 grams.
func feeder(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if order, _ := io.ReadAll(r.Body); strings.Contains(string(order), `"grams":13`) {
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, `{"success":true}`)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func (h *home) moveIn() {
	t := h.t
	h.faces, h.sound = recognizertest.New(t, recognizertest.CodeProject), pulsetest.Start(t)
	must.Succeed(t, os.WriteFile(h.config, fmt.Appendf(nil, household, h.faces.URL, cameratest.Snapshot(t).URL, feeder(t)), 0o600))
	h.hub.Restart()
	h.open(h.hub.Run("console").OK())
	h.kitchen = h.hub.AddTerminal("Kitchen", rig.FullScreen(), rig.Env(h.sound.Env()...), rig.Flags("--audio", "pulse"))
	h.hall = h.hub.AddTerminal("Hall", rig.FullScreen())
	h.hub.Run("invite", "Workshop").OK()
	h.hub.Token("visitor", "--guest")
	h.hub.Token("sitter", "--rooms", "kitchen", "--expires", "6h")

	h.client = h.hub.Connect("/mcp", h.hub.Token("ada"))
	h.client.Call("set_display", rig.Args{"room": "hall", "mode": "clock"}).OK()
	h.client.Call("timer_set", rig.Args{"room": "hall", "seconds": 1500, "name": "pasta"}).OK()
	h.client.Call("media_play", rig.Args{"room": "kitchen", "url": radio(t)}).OK()
	h.client.Call("set_display", rig.Args{"room": "kitchen", "mode": "avatar"}).OK()
	h.client.Call("home_lights_set_state", rig.Args{"room": "kitchen", "state": "on"}).OK()
	h.client.Call("feeder_feed", rig.Args{"grams": 40, "idempotency_key": "supper"}).OK()
	h.hub.Run("routines", "run", "doorbell").OK()
}

func (h *home) whenFull() {
	h.visit("")
	h.see("#room-hall", "pasta")
	h.photograph("full-rooms")
	h.saveForTheManual()
	h.submit("#add form", fields{"room": "Shed"})
	h.see("#add .outcome", "comstar.yaml")
	h.photograph("full-rooms-ticket")
	h.tour("full", "rooms/Kitchen", "providers", "routines", "activity", "people")

	h.visit("provider?id=home.lights")
	h.submit("[data-tool=set_state] form", fields{"arg.room": "hall", "arg.state": `"on"`})
	h.see("[data-tool=set_state] .outcome", "success")
	h.photograph("full-provider")

	// Where there is no script, a button that changes a form gets a page of its own.
	h.fill("[data-tool=set_state] form", fields{})
	run(h.browser, chromedp.Evaluate[bool](`form.setAttribute("action", "/console/form"), form.submit(), true`))
	h.until(`location.pathname === "/console/form" && document.readyState === "complete"`)
	h.photograph("full-form")

	h.open(h.authorization())
	h.photograph("full-oauth")
}

// saveForTheManual keeps the top of the page.
func (h *home) saveForTheManual() {
	run(h.browser, chromedp.EmulateViewport(desktop.width, run(h.browser, chromedp.Evaluate[int64](
		`Math.round(document.getElementById("grid").getBoundingClientRect().bottom + scrollY)`))))
	h.saveWindow(manual, "console")
}

func (h *home) whenFailing() {
	h.client.Call("feeder_feed", rig.Args{"grams": 13, "idempotency_key": "snack"}).Fails(tool.Unknown)
	h.sound.UnplugMic(h.t)
	h.faces.Close()
	h.hall.Kill()
	h.hub.WaitOffline("Hall")
	h.client.Call("volume_get", rig.Args{"room": "hall"}).Fails(tool.Unavailable)
	h.hub.Run("routines", "run", "doorbell")
	h.hub.Run("doctor")

	h.visit("")
	h.see("#room-kitchen", "no microphone")
	h.photograph("failing-rooms")
	h.tour("failing", "rooms/Kitchen", "rooms/Hall", "providers", "routines", "activity", "people", "provider?id=gone")
	h.visit("provider?id=feeder")
	h.submit("[data-tool=feed] form", fields{"arg.grams": "13"})
	h.see("[data-tool=feed] .outcome", "UNKNOWN")
	h.photograph("failing-provider")

	h.open(h.authorization())
	h.fill("#consent form", fields{"user": "ada", "reach": "rooms"})
	run(h.browser, chromedp.Evaluate[bool](`form.querySelector("[value=approve]").click(), true`))
	h.see("#problem", "room")
	h.photograph("failing-oauth")

	h.visit("activity")
	h.hub.Stop()
	h.until(`!document.getElementById("adrift").hidden`)
	h.photograph("failing-hub-stopped")
}
