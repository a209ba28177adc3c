// Package vision is the provider that says who and what a room's camera sees.
package vision

import (
	"context"
	"log/slog"

	"comstar/internal/router"
	"comstar/internal/terminal"
	"comstar/internal/tool"
	"comstar/internal/yamlfile"
)

// ID is the provider's.
const ID = "vision"

// Config is the vision section of agent.yaml.
type Config struct {
	At yamlfile.At
}

// Check reports the section's mistakes. The section may be absent.
func (c *Config) Check() {}

// Specs lists the tools, whose names no other provider may take.
func Specs() []tool.Spec { return nil }

// Terminals are the rooms whose terminals have a camera.
type Terminals interface {
	HasCamera(room string) bool
	CameraRooms() []string
	Frame(ctx context.Context, room string) (terminal.Frame, error)
}

// A Service is vision as one configuration describes it.
type Service struct{}

// New starts nothing until it is called on.
func New(Config, Terminals, *slog.Logger) *Service { return &Service{} }

// Providers is empty when vision is not configured.
func (s *Service) Providers() []*router.Provider { return nil }

// Close releases the cameras.
func (s *Service) Close() {}
