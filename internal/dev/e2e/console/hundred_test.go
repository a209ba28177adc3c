package console

import (
	"crypto/ed25519"
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"comstar/internal/dev/rig"
	"comstar/tunnel"
)

// One terminal is real. The other paired ones are keys that never connect.
func TestAHundredRooms(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	hub.AddTerminal("Küche", rig.Flags("--display", "/dev/fb9"))
	names := []string{"Zen", "attic"}
	for i := range 97 {
		names = append(names, fmt.Sprint("Room ", i+1))
	}
	for i, name := range names {
		ticket, err := tunnel.ParseTicket(hub.Invite(name, hub.Tunnel))
		if err == nil && i < 12 {
			_, key, _ := ed25519.GenerateKey(nil)
			_, err = (&tunnel.Client{Key: key}).Pair(t.Context(), ticket)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	b := openBrowser(t)
	b.open(hub.Run("console").OK())
	const shown = `[...document.querySelectorAll(".room h2")].map(e => e.textContent).join()`
	b.until(shown + `.startsWith("attic,Küche,Room 1,Room 2,Room 3,")`)
	b.see(".title", "1 of 13 online")
	for filter, count := range map[string]string{"all": " 100", "attention": " 1", "offline": " 12", "invited": " 87"} {
		b.until("document.getElementById(%q).textContent.endsWith(%q)", "show-"+filter, count)
	}
	b.miss(".more[open]")
	b.glance("hundred")

	b.keys("#q", "KUCH")
	b.until(shown + ` === "Küche"`)
	run(b, chromedp.KeyEvent("\b\b\b\broom 1"))
	b.see("#show-all", "All 11")
	b.press("#show-offline")
	b.until(shown + ` === "Room 1,Room 10"`)

	b.open(hub.URL + "/console/?show=invited")
	for _, page := range []string{"25 to 48", "49 to 72", "73 to 87"} {
		b.press("#next")
		b.see("#pages", page+" of 87")
	}
	b.until(shown + `.endsWith("Room 96,Room 97")`)
	b.keys("#q", "<cellar>")
	b.see("#none", "No room matches")
}
