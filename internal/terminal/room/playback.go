package room

import (
	"context"
	"sync"
)

// An Interruption is how someone in the room ends a sound. It is the cause of that sound's context.
type Interruption string

// The interruptions.
const (
	Addressed Interruption = "interrupted by the wake word or the talk button"
	Stopped   Interruption = `interrupted by "stop"`
)

func (i Interruption) Error() string { return string(i) }

// Playback is the sounds that people may interrupt. An alert is not among them.
type Playback struct {
	mu     sync.Mutex
	sounds map[*sound]bool
}

type sound struct {
	until Interruption
	stop  context.CancelCauseFunc
}

// Join returns the context in which to play a sound, and leave, which must be called after it.
// Addressed ends those that joined until then. So does Stopped, and only if there are none does it end the rest:
// "stop" said to a timer leaves the music.
func (p *Playback) Join(ctx context.Context, until Interruption) (_ context.Context, leave func()) {
	ctx, stop := context.WithCancelCause(ctx)
	s := &sound{until, stop}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sounds == nil {
		p.sounds = map[*sound]bool{}
	}
	p.sounds[s] = true
	return ctx, func() {
		stop(nil)
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.sounds, s)
	}
}

// Interrupt does not wait for the sounds to end.
func (p *Playback) Interrupt(by Interruption) {
	p.mu.Lock()
	defer p.mu.Unlock()
	ending := by
	for s := range p.sounds {
		if s.until == Addressed {
			ending = Addressed
		}
	}
	for s := range p.sounds {
		if s.until == ending {
			s.stop(by)
		}
	}
}
