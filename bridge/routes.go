package bridge

import (
	"context"
	"net/http"

	"comstar/internal/build"
	"comstar/internal/protocol/terminal"
)

// hubRoutes is all that the hub can reach through the tunnel. The routes that carry a client's
// own bytes are charged to the budget; alerts, speech and the hub's own questions never wait for it.
func (b *bridge) hubRoutes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle(terminal.MCPPath+terminal.Alias, b.toolsHandler())
	terminal.HelloRoute.Handle(mux, func(_ context.Context, hello terminal.Hello) (terminal.Welcome, error) {
		b.update(func() { b.clock.set(hello.Time) })
		offer := terminal.Capabilities{Camera: b.config.Vision.Camera != "", Providers: b.providers.offer()}
		if b.services != nil {
			b.services.Describe(&offer)
		}
		b.updates.Reconnected()
		return terminal.Welcome{Version: build.Version, Capabilities: offer, Alerting: len(b.currentAlerts().hub.Standing) > 0}, nil
	})
	b.serviceRoutes(mux)
	terminal.StateRoute.Handle(mux, b.state)
	terminal.DoctorRoute.Handle(mux, b.examine)
	terminal.LogRoute.Handle(mux, b.recent.tail)
	terminal.AlertsRoute.Handle(mux, b.takeAlerts)
	terminal.UpdateRoute.Handle(mux, b.updates.Step)
	terminal.SpeakRoute.Handle(mux, b.speak)
	terminal.ListenRoute.Handle(mux, b.listen)
	terminal.FrameRoute.Handle(mux, b.frame)
	mux.HandleFunc("GET "+terminal.EventsPath, b.serveEvents)
	mux.Handle(terminal.MCPPath+"{alias}", b.providers.handler(true))
	mux.Handle(terminal.CallPath+"{alias}", b.providers.handler(false))
	account := b.providers.budget
	routes := http.NewServeMux()
	routes.Handle("/", mux)
	routes.Handle(terminal.MCPPath, charged(account, mux))
	routes.Handle(terminal.CallPath, charged(account, mux))
	routes.Handle(terminal.RunRoute.Path, charged(account, weighed(orderCopies, mux)))
	return routes
}
