// Package vision is the provider that says who and what a room's camera sees.
package vision

import (
	"context"
	"errors"
	"log/slog"

	"comstar/internal/mcp/router"
	"comstar/internal/platform/recognizer"
	"comstar/internal/protocol/terminal"
)

// ID is the provider's.
const ID = "vision"

var errNotConfigured = errors.New("vision is not configured; give agent.yaml a vision section with its server's url, then `comstar reload`")

// Terminals are the rooms whose terminals have a camera.
type Terminals interface {
	HasCamera(room string) bool
	CameraRooms() []string
	Frame(ctx context.Context, room string) (terminal.Frame, error)
}

// A Service is vision as one configuration describes it.
type Service struct {
	server       *recognizer.Client // nil when vision is not configured
	rooms        *rooms
	guestAllowed bool
}

// New starts nothing until it is called on. The configuration has passed Check.
func New(c Config, terminals Terminals, log *slog.Logger) *Service {
	if c.URL == "" {
		return &Service{}
	}
	return &Service{server: recognizer.New(c.Config), rooms: openRooms(c.Cameras, terminals, log), guestAllowed: c.GuestAllowed}
}

// Providers is empty when vision is not configured.
func (s *Service) Providers() []*router.Provider {
	if s.server == nil {
		return nil
	}
	tools := s.tools()
	return []*router.Provider{{
		ID: ID, Rooms: s.rooms, OwnNames: true, GuestAllowed: s.guestAllowed,
		Tools: tools.Listings(), Call: tools.Call,
	}}
}

// Close releases the cameras.
func (s *Service) Close() {
	if s.server != nil {
		s.rooms.close()
		s.server.Close()
	}
}
