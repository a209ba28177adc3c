package bridge

import (
	"context"
	"encoding/json"
	"io"
	"net/http"

	"comstar/internal/build"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/terminal"
)

// hubRoutes is all that the hub can reach through the tunnel. The routes that carry a client's
// own bytes are charged to the budget; alerts, speech and the hub's own questions never wait for it.
func (b *bridge) hubRoutes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle(terminal.MCPPath+terminal.Alias, b.toolsHandler())
	handle(mux, terminal.HelloPath, func(_ context.Context, hello terminal.Hello) (terminal.Welcome, error) {
		b.update(func() { b.clock.set(hello.Time) })
		offer := terminal.Offer{Camera: b.config.Vision.Camera != "", Providers: b.providers.offer()}
		if b.services != nil {
			b.services.Offer(&offer)
		}
		b.updates.Reconnected()
		return terminal.Welcome{Version: build.Version, Offer: offer, Alerting: len(b.currentAlerts().hub.Standing) > 0}, nil
	})
	b.serviceRoutes(mux)
	handle(mux, terminal.StatePath, b.state)
	handle(mux, terminal.DoctorPath, b.examine)
	handle(mux, terminal.LogPath, b.recent.tail)
	handle(mux, terminal.AlertsPath, b.takeAlerts)
	handle(mux, terminal.UpdatePath, b.updates.Step)
	handle(mux, terminal.SpeakPath, b.speak)
	handle(mux, terminal.ListenPath, b.listen)
	handle(mux, terminal.FramePath, b.frame)
	mux.HandleFunc("GET "+terminal.EventsPath, b.serveEvents)
	mux.Handle(terminal.MCPPath+"{alias}", b.providers.handler(true))
	mux.Handle(terminal.CallPath+"{alias}", b.providers.handler(false))
	account := b.providers.budget
	routes := http.NewServeMux()
	routes.Handle("/", mux)
	routes.Handle(terminal.MCPPath, charged(account, mux))
	routes.Handle(terminal.CallPath, charged(account, mux))
	routes.Handle(terminal.OrderPath, charged(account, weighed(orderCopies, mux)))
	return routes
}

// handle serves a route that takes and answers JSON.
func handle[In, Out any](mux *http.ServeMux, path string, run func(context.Context, In) (Out, error)) {
	mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
		var in In
		var out Out
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, rpc.MaxResult))
		if err == nil {
			err = json.Unmarshal(body, &in)
		}
		if err == nil {
			out, err = run(r.Context(), in)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(out)
	})
}
