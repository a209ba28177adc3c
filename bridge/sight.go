package bridge

import (
	"context"

	"comstar/display"
	"comstar/internal/terminal"
	"comstar/internal/yamlfile"
)

// visionConfig is the vision section of the bridge's configuration.
type visionConfig struct {
	At     yamlfile.At
	Camera string `yaml:"camera"`
}

func (c *visionConfig) check() {}

// sight is the camera's part of the state, guarded by the bridge's mu.
type sight struct{}

// show adds the camera's state to a scene. Mode is empty unless a caller has set it.
func (s *sight) show(*display.Scene) {}

type visionStatus struct{}

// visionStatus is nil with no camera. The caller holds mu.
func (b *bridge) visionStatus() *visionStatus { return nil }

// watchRoom owns the camera until ctx ends.
func (b *bridge) watchRoom(context.Context) {}

// frame serves terminal.FramePath.
func (b *bridge) frame(context.Context, none) (terminal.Frame, error) { return terminal.Frame{}, nil }
