package hub

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/operator"
	"comstar/internal/mcp/hosted"
	"comstar/internal/platform/doctor"
	"comstar/internal/platform/watchdog"
	"comstar/internal/protocol/health"
)

func (h *hub) runChecks(ctx context.Context, _ operator.None) ([]health.Finding, error) {
	s := h.setup.Load()
	checks := slices.Concat(
		[]health.Check{health.One("hub", h.checkSelf), s.config.Check(h.configFile()), doctor.HubFolder(h.Data)},
		h.slideshow.Checks(),
		s.vision.Checks(), hosted.NodeChecks(s.config.Hosted), h.hosted.Checks(), h.services.DeviceChecks(), h.accounts.Checks(),
		h.services.JournalChecks(), h.routines.Checks(), h.fleet.Checks(), s.engines.Checks(), h.neural.Checks(),
		s.talk.Checks(h.fleet.Keys()),
		h.turns.GuestChecks(), s.config.Media.Checks(),
	)
	return health.Run(ctx, admin.CheckLimit, checks), nil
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

// serveHealth fails while side effects are refused. A restart would not fix that, so whatever restarts the hub asks ?alive.
func (h *hub) serveHealth(w http.ResponseWriter, r *http.Request) {
	if !r.URL.Query().Has("alive") && h.services.Operations().Health() != nil {
		http.Error(w, "side effects are refused, since the journal cannot be written; "+
			"free some space on the disk that holds the data folder",
			http.StatusServiceUnavailable)
		return
	}
	_, _ = w.Write([]byte("ok\n"))
}
