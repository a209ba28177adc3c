// Package wake spots the wake word, with pocketsphinx as a child or with a
// Wyoming server on this machine. Start at [Spotter.Run].
package wake

import (
	"context"
	"errors"
	"time"

	"comstar/audio"
)

const (
	firstRetry, lastRetry = 250 * time.Millisecond, time.Minute
	// stuckAfter is how long an engine may refuse sound before it is started afresh.
	stuckAfter = 10 * time.Second
)

// ErrOff is the state of a wake word that the configuration turns off.
var ErrOff = errors.New("the wake word is turned off in the configuration")

// A Spotter listens for the wake word. It ignores frames that are the terminal's own sound.
type Spotter struct {
	Config Config
	Dir    string // where it may keep a small file
	Read   func(context.Context) (audio.Frame, error)
	// Heard gets the index of the first frame after the wake word, which may be seconds old.
	Heard func(after int64)
	// State gets nil once the engine is taking sound, and otherwise why it is not.
	State func(error)
}

// Run keeps the engine running until ctx ends.
func (s Spotter) Run(ctx context.Context) {
	spot := s.runSphinx
	switch s.Config.engine() {
	case off:
		s.State(ErrOff)
		return
	case server:
		spot = s.runServer
	}
	for delay := firstRetry; ; delay = min(2*delay, lastRetry) {
		began := time.Now()
		err := spot(ctx)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			s.State(err)
		}
		if time.Since(began) > lastRetry {
			delay = firstRetry
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return
		}
	}
}

// next is the next frame that is not the terminal's own sound.
func (s Spotter) next(ctx context.Context) (audio.Frame, error) {
	for {
		if frame, err := s.Read(ctx); err != nil || !frame.Own {
			return frame, err
		}
	}
}
