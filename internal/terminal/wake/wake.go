// Package wake spots the wake word, with a microWakeWord model, with pocketsphinx as a child,
// or with a Wyoming server on this machine. Start at [Spotter.Run].
package wake

import (
	"cmp"
	"context"
	"errors"
	"time"

	"comstar/audio"
	"comstar/internal/platform/child"
	"comstar/internal/platform/wakeup"
)

// stuckAfter is how long an engine may refuse sound before it is started afresh.
const stuckAfter = 10 * time.Second

// ErrOff is the state of a wake word that the configuration turns off.
var ErrOff = errors.New("the wake word is turned off in the configuration")

// A Spotter listens for the wake word. Only microWakeWord does so while the speaker plays.
type Spotter struct {
	Config Config
	Dir    string // where it may keep a small file
	Read   func(context.Context) (audio.Frame, error)
	// Heard gets the index of the first frame after the wake word, which may be seconds old.
	Heard func(after int64)
	// Stopped is called when someone says "stop" while the speaker plays. It may be nil.
	Stopped func()
	// State gets nil once the engine is taking sound, and otherwise why it is not.
	State func(error)

	stopModel string // in place of the usual one
}

// Run keeps the engine running until ctx ends.
func (s Spotter) Run(ctx context.Context) {
	spot := s.runMicro
	switch s.Config.engine() {
	case off:
		s.State(ErrOff)
		return
	case sphinx:
		spot = s.runSphinx
	case server:
		spot = s.runServer
	}
	for backoff := (child.Backoff{Max: time.Minute}); ctx.Err() == nil; {
		began := time.Now()
		if err := spot(ctx); err != nil && ctx.Err() == nil {
			s.State(err)
		}
		wakeup.Sleep(ctx, backoff.After(time.Since(began)))
	}
}

func (s Spotter) runMicro(ctx context.Context) error {
	detector, err := NewDetector(s.Config)
	if err != nil {
		return err
	}
	s.State(nil)
	for {
		frame, err := s.Read(ctx)
		if err != nil {
			return err
		}
		s.report(detector.Add(&frame))
	}
}

func (s Spotter) report(found Detection) {
	if found.Wake {
		s.Heard(found.After)
	}
	if found.Stop && s.Stopped != nil {
		s.Stopped()
	}
}

// feed sends each frame that is not the terminal's own sound, until reading
// or sending fails, and spots "stop" in the others. It calls abort to end a send that is stuck.
func (s Spotter) feed(ctx context.Context, abort func(), send func(index int64, pcm []byte) error) error {
	stuck := time.AfterFunc(stuckAfter, abort)
	stuck.Stop()
	detector := newStopDetector(cmp.Or(s.stopModel, stopModel))
	for pcm := []byte(nil); ; {
		frame, err := s.Read(ctx)
		if err == nil {
			s.report(detector.Add(&frame))
		}
		if err == nil && !frame.Own {
			pcm = frame.AppendPCM(pcm[:0])
			stuck.Reset(stuckAfter)
			err = send(frame.Index, pcm)
			stuck.Stop()
		}
		if err != nil {
			return err
		}
	}
}
