package hub

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"comstar/internal/hub/status"
	"comstar/internal/mcp/hosted"
	"comstar/internal/platform/doctor"
	"comstar/internal/platform/watchdog"
	"comstar/internal/protocol/health"
	"comstar/internal/service"
)

// The periods of the checks that are not routine.
const (
	often  = 5 * time.Minute
	seldom = time.Hour
)

func (h *hub) openStatus() {
	h.status = status.New(status.Sources{Known: h.known, Checks: h.checks, Rooms: h.fleet})
	h.fleet.Watcher = h.status
	h.router.Observe(h.status.Observe)
}

// known is status.Sources.Known.
func (h *hub) known() []health.Finding {
	s := h.setup.Load()
	if s == nil { // a hosted server has been quicker than the first configuration
		return nil
	}
	return slices.Concat(s.vision.Known(), h.hosted.Known(), h.services.Known(), h.routines.Known(), h.fleet.Known())
}

// checks is status.Sources.Checks.
func (h *hub) checks() []health.Check {
	s := h.setup.Load()
	return slices.Concat(
		[]health.Check{health.One("hub", h.checkSelf)},
		health.Periodic(often, []health.Check{s.config.Check(h.configFile()), doctor.HubFolder(h.Data)}),
		health.Periodic(seldom, h.slideshow.Checks()),
		s.vision.Checks(),
		health.Periodic(seldom, hosted.NodeChecks(s.config.Hosted)),
		h.hosted.Checks(), h.services.DeviceChecks(),
		health.Periodic(seldom, h.accounts.Checks()),
		h.services.JournalChecks(), h.routines.Checks(),
		health.Periodic(often, s.engines.Checks(), h.neural.Checks(), s.talk.Chat.Checks()),
		health.Periodic(often, s.talk.Checks(h.fleet.Keys), h.turns.GuestChecks()),
		health.Periodic(seldom, s.config.Media.Checks()),
	)
}

func (h *hub) checkSelf(ctx context.Context) health.Finding {
	if err := h.health(ctx); err != nil {
		return health.Fail("hub", err.Error(), "restart it, as with `systemctl restart comstar`")
	}
	return health.Good("hub", "its store and %s/mcp are up", h.listeners.url)
}

// health passes while the hub's store, roster and listener answer.
func (h *hub) health(ctx context.Context) error {
	var rows int
	if err := h.store.DB.QueryRowContext(ctx, "SELECT count(*) FROM identity").Scan(&rows); err != nil {
		return fmt.Errorf("read the store: %w", err)
	}
	h.fleet.Keys() // blocks if the roster is stuck
	return watchdog.Answers(ctx, h.listeners.url+"/healthz?alive")
}

// serveHealth needs no token, so it names nothing. It fails while side effects are refused, and with ?all, while any part does.
// A restart would fix neither, so whatever restarts the hub asks ?alive.
func (h *hub) serveHealth(w http.ResponseWriter, r *http.Request) {
	switch query := r.URL.Query(); {
	case query.Has("alive"):
	case h.refusesSideEffects():
		http.Error(w, "side effects are refused, since the journal cannot be written; "+
			"free some space on the disk that holds the data folder",
			http.StatusServiceUnavailable)
		return
	case query.Has("all") && h.status.Problems().State() == health.Failed:
		http.Error(w, "a part has failed; `comstar doctor` or the console says which", http.StatusServiceUnavailable)
		return
	}
	_, _ = w.Write([]byte("ok\n"))
}

// refusesSideEffects tries the disk, and tells the board if that is news.
func (h *hub) refusesSideEffects() bool {
	refused := h.services.Operations().Health() != nil
	listed := slices.ContainsFunc(h.status.Hub(), func(f health.Finding) bool { return f.Part == service.JournalPart && f.State.Bad() })
	if refused != listed {
		h.status.Review()
	}
	return refused
}
