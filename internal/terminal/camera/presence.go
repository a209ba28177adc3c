package bridge

import (
	"context"
	"slices"
	"time"

	"comstar/internal/platform/recognizer"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/attention"
)

// degradedInterval spares the CPU: each try at a dead camera may start ffmpeg.
const degradedInterval = 3 * time.Second

// attend keeps track of who is present until ctx ends, and then forgets.
func (b *bridge) attend(ctx context.Context, recognize func(context.Context, []byte) ([]recognizer.Face, error)) {
	defer b.notice(nil)
	var room attention.Room
	var judged time.Time // a slow camera repeats a frame, which must not agree with itself
	for ctx.Err() == nil {
		began := time.Now()
		frame, err := b.takeFrame(ctx)
		if err == nil && !frame.Taken.Equal(judged) {
			var faces []recognizer.Face
			if faces, err = recognize(ctx, frame.JPEG); err == nil {
				judged = frame.Taken
				room.See(faces, time.Now())
				b.score(ctx, nil)
			}
		}
		interval := room.Interval()
		if err != nil && b.score(ctx, err) {
			room, interval = attention.Room{}, degradedInterval
		}
		b.notice(room.Present())
		select {
		case <-time.After(interval - time.Since(began)):
		case <-ctx.Done():
		}
	}
}

// notice is where every arrival and departure passes. Only attend's goroutine calls it.
func (b *bridge) notice(present []string) {
	b.mu.Lock()
	before := b.sight.present
	b.mu.Unlock()
	if slices.Equal(before, present) {
		return
	}
	b.update(func() { b.sight.present = present })
	for _, user := range before {
		if !slices.Contains(present, user) {
			b.log.Debug("someone left", "user", user)
			b.emit(terminal.Left, user)
		}
	}
	for _, user := range present {
		if !slices.Contains(before, user) {
			b.log.Debug("someone arrived", "user", user)
			b.emit(terminal.Arrived, user)
		}
	}
}
