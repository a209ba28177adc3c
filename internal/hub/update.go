package hub

import (
	"context"

	"comstar/internal/caller"
	"comstar/internal/operator"
	"comstar/internal/terminal"
)

func (h *hub) update(ctx context.Context, in operator.RoomUpdate) (status terminal.UpdateStatus, _ error) {
	t, err := h.fleet.Terminal(caller.RoomKey(in.Room))
	if err != nil {
		return status, err
	}
	if err = t.Ask(ctx, terminal.UpdatePath, in.Step, &status); err == nil && in.Step.Try != nil {
		h.Log.Info("sent a terminal a new bridge", "room", t.Room, "sha256", in.Step.Try.SHA256, "outcome", status.Outcome)
	}
	return status, err
}
