package console

import (
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"

	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/rig"
)

func TestARoomsSettingsPage(t *testing.T) {
	t.Parallel()
	pulse := pulsetest.Start(t)
	pulse.Pactl(t, "load-module", "module-null-sink", "sink_name=shelf", "norewinds=1", "sink_properties=device.description=<b>Shelf")
	hub, b := rig.StartHub(t), openBrowser(t)
	quiet := rig.Files(t, map[string]string{"bridge.yaml": "screen: {width: 240, height: 240}\nwake_word: {engine: off}"})
	term := hub.AddTerminal("Küche", rig.Env(pulse.Env()...), rig.Flags("--audio", "pulse", "--speaker", "spk", "--config", quiet+"/bridge.yaml"))
	b.open(hub.Run("console").OK())
	b.open(hub.URL + "/console/rooms/küche")
	enter := func(id, value string) {
		run(b, chromedp.Evaluate[bool]("(e => (e.value = '"+value+"', e.dispatchEvent(new Event('input', {bubbles: true}))))(document.getElementById('"+id+"'))"))
	}

	enter("value-speaker", "shelf")
	b.press("#save-speaker")
	b.see("#using-speaker", "In use: <b>Shelf")
	b.press("#test-sound button")
	b.see("#set-speaker .outcome", "It played")
	enter("quiet-from", "22:00")
	enter("quiet-to", "07:00")
	b.press("#save-quiet_hours")
	b.see("#set-quiet_hours .outcome", "now 22:00-07:00")
	enter("value-brightness", "40")
	b.press("#save-brightness")
	b.press("#reset-brightness")
	b.miss("#reset-brightness")
	b.until("document.getElementById('value-brightness').value === '100'")
	enter("value-time_zone", "Mars/Olympus")
	b.press("#save-time_zone")
	b.see("#set-time_zone .outcome.failed", "no time zone")

	pulse.Pactl(t, "load-module", "module-sine", "sink=micfeed", "frequency=440")
	b.press("#mic-level button")
	b.until("document.querySelector('meter').value > -20")
	b.look("room")
	term.Post("mic", `{"muted":true}`).Want(http.StatusOK)
	b.see("#set-microphone", "someone at the terminal can unmute it")
	hub.WaitLog(`"began to measure a microphone" audit=settings by=console room=küche`)

	term.Stop()
	b.see("#no-settings", "offline")
	b.glance("room-offline")
	enter("new-name", "Pantry")
	b.press("#rename button")
	b.see("#outcome", "It is now called Pantry.")
	b.open(hub.URL + "/console/rooms/pantry")
	b.see("h1", "Pantry")
}
