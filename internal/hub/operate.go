package hub

import (
	"context"
	"encoding/hex"
	"net"
	"net/http"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/config"
	"comstar/internal/hub/connect"
	"comstar/internal/hub/console"
	"comstar/internal/hub/hubdb"
	"comstar/internal/hub/operator"
	"comstar/internal/hub/vision"
)

// frontEnds returns the handlers of the operator's socket and of the web console.
func (h *hub) frontEnds(ctx context.Context) (socket, web http.Handler) {
	key, site := h.publicKey(), h.listeners.site
	parts := admin.Hub{
		Data: h.Data, Key: key, Site: site, Origin: h.listeners.origin, Tunnel: h.listeners.tunnel.Addr().(*net.TCPAddr),
		Router: h.router, Fleet: h.fleet, Tokens: h.tokens, Services: h.services, Hosted: h.hosted, Accounts: h.accounts, Log: h.Log,
		Routines: h.routines, Status: h.status, OAuth: h.oauth,
		Config: func() *config.Hub { return h.setup.Load().config },
		Vision: func() *vision.Service { return h.setup.Load().vision },
	}
	options := console.Options{ID: hex.EncodeToString(key[:4]), URL: site.Public, Log: h.Log, Serving: ctx}
	pages := console.New(admin.New(parts, hubdb.FromConsole), options)

	mux := operator.Routes(admin.New(parts, hubdb.FromSocket))
	operator.Reload.Handle(mux, h.reload)
	operator.ConfigPath.Handle(mux, h.serveConfigPath)
	operator.StoreSecrets.Handle(mux, h.storeSecrets)
	operator.TryServer.Handle(mux, h.tryServer)
	operator.ConsoleLink.Handle(mux, func(context.Context, operator.None) (operator.Login, error) {
		url, advice := site.Reach(connect.LAN())
		return operator.Login{URL: pages.Link(url), Life: console.LinkLife, Advice: advice}, nil
	})
	operator.ConsoleLogOut.Handle(mux, func(context.Context, operator.None) (operator.None, error) {
		pages.LogOutAll()
		return operator.None{}, nil
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mux.ServeHTTP(w, r)
		pages.Changed()
	}), pages.Handler()
}
