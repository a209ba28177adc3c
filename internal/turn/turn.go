// Package turn holds a spoken turn: wake word, listen, answer, speak.
package turn

import (
	"context"
	"log/slog"

	"comstar/internal/speech"
	"comstar/internal/voice"
)

// Talk is what the present configuration says about spoken turns.
type Talk struct{}

// Phrases are those that skills and the terminal's own commands expect.
func (t *Talk) Phrases() []speech.Phrase { return nil }

// A Host holds the rooms' turns, one at a time in each.
type Host struct {
	Voice *voice.Voice
	Log   *slog.Logger
}

// Woken starts a turn in the room, if it has an agent and none is running. It does not block.
func (h *Host) Woken(room string) {}

// Run lets turns start until ctx ends, and then waits for them.
func (h *Host) Run(ctx context.Context) error { return nil }
