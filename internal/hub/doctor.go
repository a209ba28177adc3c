package hub

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"comstar/internal/caller"
	"comstar/internal/config"
	"comstar/internal/doctor"
	"comstar/internal/health"
	"comstar/internal/hosted"
	"comstar/internal/operator"
	"comstar/internal/terminal"
)

func (h *hub) doctorRoutes(mux *http.ServeMux) {
	operator.Doctor.Handle(mux, h.examine)
	operator.Logs.Handle(mux, h.terminalLog)
}

func (h *hub) examine(ctx context.Context, _ operator.None) ([]health.Finding, error) {
	s := h.setup.Load()
	checks := slices.Concat(
		[]health.Check{health.One("hub", h.checkSelf), {Part: "config", Run: h.checkConfig}, FolderCheck(h.Data)},
		s.vision.Checks(), hosted.NodeChecks(s.config.Hosted), h.hosted.Checks(), doctor.Services(h.services), h.accounts.Checks(),
		[]health.Check{health.One("operations", h.checkOperations)}, h.terminalChecks(),
	)
	return health.Run(ctx, operator.CheckLimit, checks), nil
}

// FolderCheck checks a hub's data folder, whether a hub runs on it or not.
func FolderCheck(data string) health.Check {
	return doctor.Folder(data, "hub.db*", "journal.db*", "google/*.json")
}

func (h *hub) checkSelf(ctx context.Context) health.Finding {
	if err := h.health(ctx); err != nil {
		return health.Fail("hub", err.Error(), "restart it, as with `systemctl restart comstar`")
	}
	return health.Good("hub", "its store and %s/mcp are up", h.listeners.url)
}

func (h *hub) checkConfig(context.Context) []health.Finding {
	c, err := config.Load(h.Config)
	found := doctor.Config(h.Config, c.Warnings, err)
	if running := h.setup.Load().config.Summary(); err == nil && c.Summary() != running {
		found = append(found, health.Warn("config", "the file has changed; the hub still has "+running, "run `comstar reload`"))
	}
	return found
}

func (h *hub) checkOperations(context.Context) health.Finding {
	switch unknown, err := h.services.Journal().Unknown(); {
	case err != nil:
		return health.Fail("operations", "read the journal: "+err.Error(), "check the disk, or restore a backup with `comstar restore`")
	case len(unknown) > 0:
		detail := fmt.Sprintf("%d with an unknown outcome, such as %s.%s", len(unknown), unknown[0].Service, unknown[0].Method)
		return health.Warn("operations", detail, "see whether they happened, and settle them with `comstar reconcile`")
	}
	return health.Good("operations", "none has an unknown outcome")
}

func (h *hub) terminalLog(ctx context.Context, in operator.RoomLog) (log terminal.Log, _ error) {
	room := caller.RoomKey(in.Room)
	if !h.fleet.Has(room) {
		return log, fmt.Errorf("no terminal is paired with the room %q; `comstar terminals` lists them", in.Room)
	}
	ctx, cancel := context.WithTimeout(ctx, operator.CheckLimit)
	defer cancel()
	t, err := h.fleet.Terminal(room)
	if err == nil {
		err = t.Ask(ctx, terminal.LogPath, terminal.LogRequest{Lines: in.Lines}, &log)
	}
	if err != nil {
		why := health.Blame("log", err, "try again; `comstar doctor` checks the link")
		return log, errors.New(why.Detail + "; " + why.Fix)
	}
	return log, nil
}
