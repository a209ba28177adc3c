package fleet

import (
	"context"

	"comstar/internal/platform/hint"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
)

// Known warns of a hub that has no terminal.
func (f *Fleet) Known() []health.Finding {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if len(f.rooms) > 0 {
		return nil
	}
	return []health.Finding{health.Warn("terminals", "none is paired",
		"pair one with `comstar approve CODE ROOM`, or make it a ticket with `comstar invite ROOM`")}
}

// Log fetches the newest lines of a terminal's log. Its error says what to do.
func (f *Fleet) Log(ctx context.Context, name string, lines int) (log terminal.Log, _ error) {
	room := caller.RoomKey(name)
	if !f.Has(room) {
		return log, notPaired(name)
	}
	log, err := terminal.LogRoute.Ask(ctx, f.Link(room), terminal.LogRequest{Lines: lines})
	if err != nil {
		why := health.Blame("log", err, "try again; `comstar doctor` checks the link")
		return log, hint.New(why.Detail, why.Fix)
	}
	return log, nil
}
