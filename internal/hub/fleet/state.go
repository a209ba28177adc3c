package fleet

import (
	"context"
	"time"

	"comstar/internal/protocol/terminal"
)

// State asks a room's terminal how it is. Took is the round trip through the tunnel.
func (f *Fleet) State(ctx context.Context, room string) (state terminal.State, took time.Duration, _ error) {
	began := time.Now()
	state, err := terminal.StateRoute.Ask(ctx, f.Link(room), terminal.None{})
	return state, time.Since(began), err
}
