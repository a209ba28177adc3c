package console

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"comstar/internal/dev/cameratest"
	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/recognizertest"
	"comstar/internal/dev/rig"
	"comstar/internal/platform/recognizer"
	"comstar/internal/protocol/tool"
)

const feederFile = `
name: feeder
methods:
  - name: feed
    description: Drop food into the bowl.
    input:
      grams: {type: int, range: [1, 500], required: true}
      note: {type: string}
`

// feeder is a device that takes each order and hangs up.
func feeder(t *testing.T) (url string, orders *atomic.Int32) {
	orders = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			_, _ = io.Copy(io.Discard, r.Body)
			orders.Add(1)
			panic(http.ErrAbortHandler)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, orders
}

func configured(t *testing.T, files map[string]string) rig.Option {
	return rig.Flags("--config", filepath.Join(rig.Files(t, files), "agent.yaml"))
}

func TestAFirstEveningByKeyboardAlone(t *testing.T) {
	t.Parallel()
	device, orders := feeder(t)
	faces := recognizertest.New(t, recognizertest.CodeProject)
	hub := rig.StartHub(t, configured(t, map[string]string{"feeder.yaml": feederFile, "agent.yaml": fmt.Sprintf(`
vision: {url: %q, cameras: {hall: %q}}
mcp:
  services:
    - {builtin: home.lights, backend: {type: simulated}}
    - {builtin: home.thermostat}
    - {path: feeder.yaml, backend: {type: http, url: %q}}
`, faces.URL, cameratest.Snapshot(t).URL, device)}))
	b := openBrowser(t)
	b.open(hub.URL)
	b.see("#login", "comstar console")
	b.look("login")
	b.open(hub.Run("console").OK())
	b.see("main", "No terminal is paired yet")
	b.glance("first-visit")

	addRoomAndUseIt(t, b, hub)

	b.press("#first-steps a[href$='#connect']")
	b.keys("#connect select", "Cursor")
	b.keys("#connect [name=user]", "Resident\r")
	var pasted struct {
		MCPServers map[string]struct {
			URL     string
			Headers map[string]string
		}
	}
	if err := json.Unmarshal([]byte(b.read("#connect pre", "textContent")), &pasted); err != nil {
		t.Fatal(err)
	}
	server := pasted.MCPServers["comstar"]
	secret := strings.TrimPrefix(server.Headers["Authorization"], "Bearer ")
	client := rig.Connect(t, rig.Transport(server.URL, secret, nil), rig.Session, nil)
	b.see("#user-resident", "home.lights")

	b.open(hub.URL)
	b.see("#room-kitchen", "offline")
	b.miss("#first-steps")

	b.open(hub.URL + "/console/activity")
	client.Call("home_lights_set_state", rig.Args{"room": "kitchen", "state": "on"}).OK()
	b.see("#calls tbody tr:first-child", "resident")
	first := client.Call("feeder_feed", rig.Args{"grams": 40, "idempotency_key": "supper"}).Fails(tool.Unknown).Operation
	second := client.Call("feeder_feed", rig.Args{"grams": 15, "idempotency_key": "snack"}).Fails(tool.Unknown).Operation
	b.see("#doubt-"+first, "grams 40")
	b.see("nav .count", "2")
	b.look("activity")
	b.press("#doubt-" + first + " [value=COMMITTED]")
	b.miss("#doubt-" + first)
	b.press("#doubt-" + second + " [value=FAILED]")
	b.miss("#doubts")
	b.see("#operation-"+first, "COMMITTED")
	b.see("#operation-"+second, "FAILED")
	if client.Call("feeder_feed", rig.Args{"grams": 40, "idempotency_key": "supper"}).OK(); orders.Load() != 2 {
		t.Errorf("the feeder got %d orders, want 2", orders.Load())
	}

	b.open(hub.URL + "/console/providers")
	b.see(`[id="provider-feeder"]`, "UNKNOWN from feed")
	b.see(`[id="provider-home.thermostat"] .pill`, "failed")
	b.see(`[id="provider-home.lights"] .pill`, "ok")
	b.look("providers")
	b.press(`[id="provider-home.lights"] a`)
	b.press("[data-tool=set_state] summary")
	b.keys(`[data-tool=set_state] [name="arg.state"]`, "on")
	b.keys(`[data-tool=set_state] [name="arg.brightness"]`, "35")
	b.keys(`[data-tool=set_state] [name="arg.room"]`, "12\r")
	b.see("[data-tool=set_state] .outcome", `"success": true`)
	b.glance("provider")
	if state := client.Call("home_lights_get_state", rig.Args{"room": "12"}).OK(); !state.Has(`{"state":"on","brightness":35}`) {
		t.Errorf("the light is %s", state.Body)
	}

	grant := filepath.Join(hub.Data, "google", "resident.json")
	_ = os.MkdirAll(filepath.Dir(grant), 0o700)
	if err := os.WriteFile(grant, []byte(`{"refresh_token":"r","email":"resident@example.com"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	hub.Token("visitor", "--guest")
	faces.See(recognizer.Face{UserID: recognizer.Stranger})
	b.open(hub.URL + "/console/people")
	b.keys("#enrol [name=user]", "resident\r")
	b.see("#face-resident", "Face")
	b.see("#google-resident", "resident@example.com")
	b.see("#user-visitor", "no tools")
	b.look("people")
	b.press("#face-resident button")
	b.miss("#face-resident")
	b.press("#google-resident button")
	b.miss("#google-resident")
	b.press("#user-resident [name=token]")
	b.miss("#user-resident")
	hub.Post("/mcp", secret, "{}").Want(http.StatusUnauthorized)

	hub.Stop()
	b.until("!document.getElementById('adrift').hidden")
	hub.Start()
	b.see("#login", "Log in")
}

func addRoomAndUseIt(t *testing.T, b *browser, hub *rig.Hub) {
	b.press("#first-steps a[href='#add']")
	b.keys("#add [name=room]", "Kitchen\r")
	settings := downloadCard(t, b)
	b.see("#add pre", settings.Ticket)
	b.see("#invited-kitchen", "Waiting")
	b.glance("add")

	sound := pulsetest.Start(t)
	kitchen := rig.NewTerminal(t, rig.Env(sound.Env()...), rig.Flags("--audio", "pulse"))
	kitchen.Run("pair", settings.Ticket).OK()
	kitchen.Start()
	b.see("#room-kitchen .facts", "link ")
	b.miss("#add .outcome") // the ticket has been used
	b.miss("#invited-kitchen")
	b.until("document.getElementById('screen-kitchen').naturalWidth > 100")

	b.keys("#level-kitchen", kb.End+kb.ArrowLeft+kb.ArrowLeft)
	b.see("#room-kitchen .level", "98%")
	b.press("#room-kitchen [name='arg.muted']")
	b.see("#room-kitchen [aria-pressed=true]", "Mute")
	if got := hub.Run("call", "volume_get").OK(); !strings.Contains(got, "98") || !strings.Contains(got, "true") {
		t.Errorf("the volume is %s, want 98 and muted", got)
	}
	b.press("#room-kitchen [value=ack]")
	b.see("#room-kitchen .outcome", "Nobody could hear")
	b.press("#room-kitchen [name='arg.muted']")
	b.miss("#room-kitchen .outcome")

	const corner = `(i => { const c = new OffscreenCanvas(i.naturalWidth, i.naturalHeight).getContext("2d"); c.drawImage(i, 0, 0); return c.getImageData(0, 0, 1, 1).data[2] })(document.getElementById("screen-kitchen"))`
	b.press("#room-kitchen [value=blank]")
	b.until(corner + " === 0")
	b.press("#room-kitchen [value=avatar]")
	b.until(corner + " > 0")
	b.see("#room-kitchen [aria-pressed=true]", "avatar")
	b.keys("#text-kitchen", "Hello\r")
	hub.WaitLog(`token=console provider=client.terminal tool=speak room=kitchen outcome=ok`)

	hall := hub.AddTerminal("Hall")
	sound.UnplugMic(t)
	b.see("#room-kitchen .parts .failed", "microphone")
	b.see("#room-kitchen .pill", "needs attention")
	b.see("#room-hall .pill", "online")
	hub.Run("invite", "Garage").OK()
	b.open(hub.URL)
	b.glance("rooms")
	hall.Kill()
	b.see("#room-hall .pill", "offline")
	b.press("#remove-hall button")
	b.miss("#room-hall")
	kitchen.Stop()
}
