// Package hub wires the server half together, and runs it.
package hub

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"comstar/internal/hub/access"
	"comstar/internal/hub/config"
	"comstar/internal/hub/connect"
	"comstar/internal/hub/console"
	"comstar/internal/hub/fetch"
	"comstar/internal/hub/fleet"
	"comstar/internal/hub/google"
	"comstar/internal/hub/hadiscovery"
	"comstar/internal/hub/hubdb"
	"comstar/internal/hub/media"
	"comstar/internal/hub/metrics"
	"comstar/internal/hub/oauth"
	"comstar/internal/hub/picture"
	"comstar/internal/hub/routine"
	"comstar/internal/hub/secrets"
	"comstar/internal/hub/status"
	"comstar/internal/hub/vision"
	"comstar/internal/hub/voice"
	"comstar/internal/hub/voice/neural"
	"comstar/internal/hub/voice/turn"
	"comstar/internal/mcp/hosted"
	"comstar/internal/mcp/router"
	"comstar/internal/platform/crowd"
	"comstar/internal/platform/watchdog"
	"comstar/internal/protocol/terminal"
	"comstar/internal/service"
	"comstar/tunnel"
)

// Options are the flags of `comstar serve`.
type Options struct {
	Data         string
	Config       string // agent.yaml; optional
	Reload       <-chan os.Signal
	Listen       string
	TunnelListen string
	TLSCert      string
	TLSKey       string
	AllowHosts   []string
	URL          string        // as others reach the hub; optional
	AccessLife   time.Duration // of an OAuth access token; optional
	ScaleCommand []string      // runs picture.Work
	Log          *slog.Logger
}

type hub struct {
	Options
	store     *hubdb.Store
	secrets   *secrets.Store
	key       ed25519.PrivateKey
	listeners *listeners
	tokens    *access.Tokens
	oauth     *oauth.Server
	fleet     *fleet.Fleet
	fetch     fetch.Client
	cards     picture.Cards
	slideshow *picture.Slideshow
	router    *router.Router
	accounts  *google.Accounts
	hosted    *hosted.Group
	services  *service.Runtime
	routines  *routine.Runner
	voice     *voice.Voice
	media     *media.Player
	neural    *neural.Servers
	turns     *turn.Host
	status    *status.Board
	discovery *hadiscovery.Discovery

	reloading sync.Mutex
	setup     atomic.Pointer[setup]
}

// Run serves until ctx ends, then lets the calls in flight finish.
func Run(ctx context.Context, options Options) error {
	lock, err := lockData(options.Data)
	if err != nil {
		return err
	}
	defer lock.Close()
	stored, err := secrets.Export(options.Data)
	if err != nil {
		return err
	}
	c, err := config.Load(options.configFile()) // before the store is migrated, after which the last release would refuse it
	if err != nil {
		return fmt.Errorf("the configuration has mistakes:\n%w", err)
	}
	return withStore(options.Data, options.Log, func(store *hubdb.Store) error {
		return (&hub{Options: options, store: store, secrets: stored, accounts: google.Open(options.Data)}).run(ctx, c)
	})
}

func (h *hub) run(ctx context.Context, c *config.Hub) (err error) {
	h.key, err = loadKey(h.store.DB)
	if err != nil {
		return err
	}
	h.services, err = service.Open(h.Data, h.Log)
	if err != nil {
		return err
	}
	defer h.services.Close()
	if err := h.load(); err != nil {
		return err
	}
	h.listeners, err = listen(h.Options)
	if err != nil {
		return err
	}
	defer h.listeners.close()
	h.oauth, err = oauth.New(oauth.Options{
		Key: h.key, Site: h.listeners.site, Hosts: h.listeners.origin.Hosts, Tokens: h.tokens, DB: h.store.DB, Fetch: &h.fetch, Log: h.Log,
		AccessLife: h.AccessLife,
	})
	if err != nil {
		return err
	}
	defer h.oauth.Close()
	h.tokens.Authority = h.oauth
	h.hosted = hosted.NewGroup(hosted.Options{
		Data: h.Data, Config: h.Config, Private: []string{h.TLSKey}, Router: h.router, Credentials: h.accounts, Log: h.Log,
		OnChange: h.status.Stir,
	})
	defer h.hosted.Close()
	h.neural = neural.Open(h.Data, h.hosted.PrivatePaths, h.Log)
	defer h.neural.Close()
	defer h.media.Close()
	sources := metrics.Sources{Terminals: h.fleet.List, Hosted: h.hosted.Health, Unknown: h.services.Journal().Unknown, Health: h.status}
	prometheus := metrics.New(h.router, sources, h.Log)
	socket, web := h.frontEnds(ctx)
	h.apply(c)
	defer func() { h.setup.Load().vision.Close() }()
	defer h.status.Close()
	return h.serve(ctx, h.publicRoutes(prometheus, web), socket)
}

// load reads the tool names, tokens and terminals from the store.
func (h *hub) load() error {
	var reserved []string
	for _, spec := range slices.Concat(terminal.Specs(), terminal.HubSpecs(), vision.Specs()) {
		reserved = append(reserved, spec.Name)
	}
	names, err := router.LoadNames(h.store.DB, reserved)
	if err != nil {
		return err
	}
	h.router = router.New(names, h.Log)
	h.router.Operations = h.services.Operations()
	h.tokens, err = access.LoadTokens(h.store)
	if err != nil {
		return err
	}
	h.tokens.ForSecretURL = connect.ForHomeAssistant
	h.fleet, err = fleet.Load(h.store, h.Log)
	if err != nil {
		return err
	}
	h.router.RoomIDs = &h.fleet.IDs
	h.router.Operations.SetRooms(&h.fleet.IDs)
	h.openMedia()
	h.openVoice()
	h.openPictures()
	h.openRoutines()
	h.openStatus()
	h.discovery = &hadiscovery.Discovery{
		Hub: h.publicKey(), Terminals: h.fleet, Health: h.status, IDs: &h.fleet.IDs, Call: h.router.Call, Log: h.Log,
	}
	h.router.Replace(terminal.ID, h.terminalProvider())
	h.fleet.Publish(h.router, h.services)
	return nil
}

func (h *hub) serve(ctx context.Context, public, socket http.Handler) error {
	// The tunnel outlives the MCP listeners, since draining calls need it.
	tunnelCtx, closeTunnel := context.WithCancel(context.WithoutCancel(ctx))
	defer closeTunnel()
	all, ctx := errgroup.WithContext(ctx)
	frontEnds, ctx := errgroup.WithContext(ctx)
	defer context.AfterFunc(ctx, h.router.Drain)()
	frontEnds.Go(func() error { return serveHTTP(ctx, h.listeners.mcp, public, h.Log) })
	frontEnds.Go(func() error { return serveHTTP(ctx, h.listeners.operator, socket, h.Log) })
	frontEnds.Go(func() error { return h.reloadOnSignal(ctx) })
	frontEnds.Go(func() error { return h.turns.Run(ctx) })
	frontEnds.Go(func() error { return h.routines.Run(ctx) })
	var background sync.WaitGroup
	defer background.Wait()
	background.Go(func() { h.announce(ctx) })
	background.Go(func() { h.tokens.Run(ctx) })
	background.Go(func() { h.oauth.Run(ctx) })
	background.Go(func() { h.discovery.Run(ctx) })
	background.Go(func() { h.slideshow.Run(ctx) })
	background.Go(func() { watchdog.Feed(ctx, h.Log, h.health) })

	all.Go(func() error {
		return (&tunnel.Server{Key: h.key, Roster: h.fleet, Lobby: &h.fleet.Lobby, Log: h.Log}).Serve(tunnelCtx, h.listeners.tunnel)
	})
	all.Go(func() error {
		defer closeTunnel()
		return frontEnds.Wait()
	})
	url, _ := h.listeners.site.Reach(connect.LAN())
	h.Log.Info("hub ready", "mcp", h.listeners.url+"/mcp", "tunnel", h.listeners.tunnel.Addr(), "data", h.Data, "url", url)
	return all.Wait()
}

func (h *hub) publicRoutes(prometheus, web http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", h.serveHealth)
	mux.Handle("/mcp", oauth.CORS(h.tokens.Require(h.router.Serve)))
	mux.Handle("/mcp/", oauth.CORS(h.tokens.Require(h.router.Serve)))
	h.oauth.Route(mux)
	mux.Handle("GET /metrics", h.tokens.RequireUnlimited(prometheus))
	mux.Handle(console.Path, web)
	mux.Handle("GET /{$}", http.RedirectHandler(console.Path, http.StatusFound))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if oauth.OpenToPages(r.URL.Path) {
			r.Header.Del("Origin")
			crowd.Rejoin(r)
		}
		if !h.listeners.origin.Allows(r) {
			http.Error(w, "this Host or Origin is not the hub's; if it should be, name it in `comstar serve --allow-host`",
				http.StatusForbidden)
			return
		}
		if !h.tokens.ServeSecretURL(w, r, h.router.Serve) {
			mux.ServeHTTP(w, r)
		}
	})
}
