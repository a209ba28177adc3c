package fleet

import (
	"context"
	"slices"

	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/terminal"
)

// HasCamera reports whether the room's terminal has a camera configured.
func (f *Fleet) HasCamera(room string) bool {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.rooms[room] != nil && f.rooms[room].Camera
}

// CameraRooms lists the rooms for which HasCamera holds.
func (f *Fleet) CameraRooms() []string {
	return slices.DeleteFunc(f.Keys(), func(room string) bool { return !f.HasCamera(room) })
}

// Frame fetches a picture from the terminal's camera.
func (f *Fleet) Frame(ctx context.Context, room string) (terminal.Frame, error) {
	t, err := f.Terminal(room) // a camera that the configuration lists under a former name is not this terminal's
	if err != nil {
		return terminal.Frame{}, &rpc.NotSent{Cause: err}
	}
	return terminal.FrameRoute.Ask(ctx, t.Post, terminal.None{})
}
