// Package hub wires the server half together, and runs it.
package hub

import (
	"context"
	"log/slog"
	"net/http"

	"golang.org/x/sync/errgroup"

	"comstar/internal/access"
	"comstar/internal/fleet"
	"comstar/internal/router"
	"comstar/internal/terminal"
	"comstar/tunnel"
)

// Options are the flags of `comstar serve`.
type Options struct {
	Data         string
	Listen       string
	TunnelListen string
	TLSCert      string
	TLSKey       string
	AllowHosts   []string
	Log          *slog.Logger
}

type hub struct {
	Options
	store     *store
	listeners *listeners
	tokens    *access.Tokens
	fleet     *fleet.Fleet
	router    *router.Router
}

// Run serves until ctx ends, then lets the calls in flight finish.
func Run(ctx context.Context, options Options) (err error) {
	h := &hub{Options: options, router: router.New(options.Log)}
	if h.store, err = openStore(h.Data); err != nil {
		return err
	}
	defer h.store.close()
	if h.tokens, err = access.LoadTokens(h.store.db); err != nil {
		return err
	}
	if h.fleet, err = fleet.Load(h.store.db, h.Log); err != nil {
		return err
	}
	h.router.Add(h.terminalProvider())
	if h.listeners, err = listen(options); err != nil {
		return err
	}
	defer h.listeners.close()
	return h.serve(ctx)
}

func (h *hub) terminalProvider() *router.Provider {
	p := &router.Provider{ID: terminal.ID, Rooms: h.fleet, Call: h.fleet.Call, OwnNames: true}
	for _, spec := range terminal.Specs() {
		p.Tools = append(p.Tools, spec.Listing())
	}
	return p
}

func (h *hub) serve(ctx context.Context) error {
	// The tunnel outlives the MCP listeners, since draining calls need it.
	tunnelCtx, closeTunnel := context.WithCancel(context.WithoutCancel(ctx))
	defer closeTunnel()
	all, ctx := errgroup.WithContext(ctx)
	fronts, ctx := errgroup.WithContext(ctx)
	defer context.AfterFunc(ctx, h.router.Drain)()
	fronts.Go(func() error { return serveHTTP(ctx, h.listeners.mcp, h.publicRoutes(), h.Log) })
	fronts.Go(func() error { return serveHTTP(ctx, h.listeners.operator, h.operatorRoutes(), h.Log) })

	all.Go(func() error {
		return (&tunnel.Server{Key: h.store.key, Roster: h.fleet, Log: h.Log}).Serve(tunnelCtx, h.listeners.tunnel)
	})
	all.Go(func() error {
		defer closeTunnel()
		return fronts.Wait()
	})
	h.Log.Info("hub ready", "mcp", h.listeners.url+"/mcp", "tunnel", h.listeners.tunnel.Addr(), "data", h.Data)
	return all.Wait()
}

func (h *hub) publicRoutes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) })
	mux.Handle("/mcp", h.tokens.Require(h.router.Serve))
	mux.Handle("/mcp/", h.tokens.Require(h.router.Serve))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !h.listeners.origin.Allows(r) {
			http.Error(w, "this Host or Origin is not the hub's; if it should be, name it in `comstar serve --allow-host`", http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	})
}
