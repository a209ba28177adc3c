package bridge

import (
	"encoding/json"
	"net/http"
	"time"

	"comstar/internal/rpc"
	"comstar/internal/terminal"
)

// greetEvery keeps the clock right, and its offset from UTC.
const greetEvery = 5 * time.Minute

// serveEvents streams events to the hub.
func (b *bridge) serveEvents(w http.ResponseWriter, r *http.Request) {
	send := func(event terminal.Event) bool {
		line, _ := json.Marshal(event)
		return rpc.Push(w, append(line, '\n')) == nil
	}
	for {
		_, offerChanged := b.providers.router.Providers()
		if !send(terminal.Event{Type: terminal.Greet}) {
			return
		}
		select {
		case <-offerChanged:
		case <-time.After(greetEvery):
		case <-r.Context().Done():
			return
		}
	}
}
