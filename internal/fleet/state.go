package fleet

import (
	"context"
	"time"

	"comstar/internal/terminal"
)

// State asks a room's terminal how it is. Took is the round trip through the tunnel.
func (f *Fleet) State(ctx context.Context, room string) (state terminal.State, took time.Duration, _ error) {
	began := time.Now()
	err := f.Ask(ctx, room, terminal.StatePath, struct{}{}, &state)
	return state, time.Since(began), err
}
