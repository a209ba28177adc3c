package hub

import (
	"context"
	"encoding/hex"
	"net/http"

	"comstar/internal/hub/console"
	"comstar/internal/hub/operator"
	"comstar/internal/hub/vision"
)

func (h *hub) openConsole() {
	h.console = console.New(console.Hub{
		ID:     hex.EncodeToString(h.store.publicKey()[:4]),
		URL:    h.listeners.site.Public,
		Router: h.router, Fleet: h.fleet, Tokens: h.tokens, Services: h.services, Hosted: h.hosted, Accounts: h.accounts,
		Vision: func() *vision.Service { return h.setup.Load().vision },
		Invite: h.invite, Connect: h.connect, Log: h.Log,
	})
}

func (h *hub) consoleRoutes(mux *http.ServeMux) {
	mux.Handle(console.Path, h.console.Handler())
	mux.Handle("GET /{$}", http.RedirectHandler(console.Path, http.StatusFound))
}

func (h *hub) consoleCommand(mux *http.ServeMux) {
	operator.ConsoleLink.Handle(mux, func(context.Context, operator.None) (operator.Login, error) {
		url, advice := h.reach()
		return operator.Login{URL: h.console.Link(url), Life: console.LinkLife, Advice: advice}, nil
	})
	operator.ConsoleLogOut.Handle(mux, func(context.Context, operator.None) (operator.None, error) {
		h.console.LogOutAll()
		return operator.None{}, nil
	})
}
