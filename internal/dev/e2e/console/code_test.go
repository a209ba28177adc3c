package console

import (
	"context"
	"crypto/ed25519"
	"sync"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/tunnel"
)

// The terminal is a stand-in, since a real one would search this machine's network.
func TestApprovingACode(t *testing.T) {
	t.Parallel()
	hub, b := rig.StartHub(t), openBrowser(t)
	b.open(hub.Run("console").OK())
	b.see("#waiting", "No terminal is waiting")

	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		_, key, _ := ed25519.GenerateKey(nil)
		offer := &tunnel.Offer{Code: "482915307", Name: "porch-pi", Hubs: func(context.Context) []string { return []string{hub.Tunnel} }}
		if pairing, err := offer.Wait(t.Context(), key); err == nil {
			(&tunnel.Client{Key: key}).Stay(t.Context(), pairing, func(link *tunnel.Link) { <-link.Context().Done() }, func(error) {})
		}
	})
	b.see("#waiting", "porch-pi")
	b.see("#knocking", "A terminal is waiting")
	b.keys("#approve [name=room]", "Porch")
	b.keys("#approve [name=code]", "482 915\r")
	b.see("#approve .outcome.failed", "nine digits")
	b.glance("waiting")
	b.keys("#approve [name=code]", " 307\r")
	b.see("#approve .outcome", "Paired the terminal at 127.0.0.1 with the room Porch.")
	hub.WaitLog(`"paired a terminal" audit=access by=console room=porch`)
}
