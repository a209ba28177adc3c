package admin

import (
	"context"

	"comstar/internal/hub/fleet"
	"comstar/tunnel"
)

// An Approval is a terminal's code, as a person typed it, and the room that it is for.
type Approval struct{ Code, Room string }

// Approve pairs the terminal that shows the code.
func (s *Service) Approve(ctx context.Context, in Approval) (fleet.Approved, error) {
	return s.hub.Fleet.Approve(ctx, s.source, in.Code, in.Room)
}

// Waiting lists the terminals that offer a code to this hub.
func (s *Service) Waiting() []tunnel.Waiting { return s.hub.Fleet.Lobby.Waiting() }
