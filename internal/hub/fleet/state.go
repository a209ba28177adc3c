package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"comstar/internal/protocol/terminal"
)

const maxStateSize = 32 << 10

type boundedState terminal.State

func (s *boundedState) UnmarshalJSON(data []byte) error {
	if len(data) > maxStateSize {
		return errors.New("its report of itself is over 32 KiB")
	}
	return json.Unmarshal(data, (*terminal.State)(s))
}

// State asks a room's terminal how it is. Took is the round trip through the tunnel.
func (f *Fleet) State(ctx context.Context, room string) (state terminal.State, took time.Duration, _ error) {
	began := time.Now()
	err := f.Ask(ctx, room, terminal.StatePath, struct{}{}, (*boundedState)(&state))
	return state, time.Since(began), err
}
