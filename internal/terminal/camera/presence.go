package camera

import (
	"context"
	"slices"
	"time"

	"comstar/internal/platform/recognizer"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/attention"
	"comstar/internal/terminal/room"
)

// degradedInterval spares the CPU: each try at a dead camera may start ffmpeg.
const degradedInterval = 3 * time.Second

// trackPresence keeps track of who is present until ctx ends, and then forgets.
func (c *Camera) trackPresence(ctx context.Context) {
	defer c.setPresent(nil)
	var seen attention.Room
	var judged time.Time // a slow camera repeats a frame, which must not agree with itself
	for ctx.Err() == nil {
		began := time.Now()
		frame, err := c.takeFrame(ctx)
		if err == nil && !frame.Taken.Equal(judged) {
			var faces []recognizer.Face
			faces, err = c.Recognize(ctx, frame.JPEG)
			if err == nil {
				judged = frame.Taken
				seen.See(faces, time.Now())
				c.recordResult(ctx, nil)
			}
		}
		interval := seen.Interval()
		if err != nil && c.recordResult(ctx, err) {
			seen, interval = attention.Room{}, degradedInterval
		}
		c.setPresent(seen.Present())
		wakeup.Sleep(ctx, interval-time.Since(began))
	}
}

// setPresent tells the room and the hub of each arrival and departure.
func (c *Camera) setPresent(present []string) {
	before := c.Room.Snapshot().Present
	if slices.Equal(before, present) {
		return
	}
	c.Room.Update(func(s *room.State) { s.Present = present })
	for _, user := range before {
		if !slices.Contains(present, user) {
			c.Log.Debug("someone left", "user", user)
			c.Room.Events.Add(terminal.Event{Type: terminal.Left, Detail: user})
		}
	}
	for _, user := range present {
		if !slices.Contains(before, user) {
			c.Log.Debug("someone arrived", "user", user)
			c.Room.Events.Add(terminal.Event{Type: terminal.Arrived, Detail: user})
		}
	}
}
