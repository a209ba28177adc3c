package screen

import (
	"context"
	"sync/atomic"
	"time"

	"comstar/internal/platform/wakeup"
)

// frameGap paces the word of new frames, and so the screenshots of someone who watches a screen that moves.
const frameGap = 500 * time.Millisecond

// pictured is the oldest screenshot that the hub still takes to be current.
type pictured struct {
	frame atomic.Uint64 // zero if there is none
	taken wakeup.Signal
}

// NoteFrames tells the hub once when a screenshot is out of date. A screen that nobody watches tells it nothing.
func (s *Screen) NoteFrames(ctx context.Context) {
	for wakeup.Sleep(ctx, frameGap) {
		taken := s.pictured.taken.Next()
		switch frame := s.pictured.frame.Load(); {
		case frame == 0:
			select {
			case <-taken:
			case <-ctx.Done():
			}
		case frame != s.Display.Frame():
			s.pictured.frame.Store(0)
			s.Room.Events.NoteChange()
		}
	}
}
