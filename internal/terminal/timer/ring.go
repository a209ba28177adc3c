package timer

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"time"

	"comstar/audio"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/room"
)

// swell is how long the bell takes to reach its full level, which is loud for a bedroom.
const swell = 20 * time.Second

// ring sounds the bell whenever a timer rings, until ctx ends.
func (k *Keeper) ring(ctx context.Context) {
	for k.await(ctx, true) {
		ringing, leave := k.Room.Playback.Join(ctx, room.Addressed)
		var sounding sync.WaitGroup
		sounding.Go(func() { k.sound(ringing) })
		k.await(ringing, false)
		leave()
		if _, byPerson := errors.AsType[room.Interruption](context.Cause(ringing)); byPerson {
			k.update(k.stopRinging)
		}
		sounding.Wait()
	}
}

// await waits until some timer rings, or until none does. It returns false if ctx ends first.
func (k *Keeper) await(ctx context.Context, ringing bool) bool {
	for ctx.Err() == nil {
		changed := k.changed.Next()
		if slices.ContainsFunc(k.update(func(moment) {}), func(t timer) bool { return t.State == terminal.StateRinging }) == ringing {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return false
}

func (k *Keeper) stopRinging(now moment) {
	for i := range k.timers {
		if t := &k.timers[i]; t.State == terminal.StateRinging {
			t.enter(terminal.StateStopped, now)
		}
	}
}

func (k *Keeper) sound(ctx context.Context) {
	defer k.Audio.Duck()() // or music would come up between two bells
	for began := time.Now(); ctx.Err() == nil; {
		level := min(1, 0.3+0.7*float64(time.Since(began))/float64(swell))
		if _, err := k.Audio.Play(ctx, bell(level)); err != nil {
			wakeup.Sleep(ctx, time.Second) // a missing speaker shows in the status, and may be back by then
		}
	}
}

// bell is two pairs of notes and a pause. The pause is part of the sound, since "stop" counts only while the speaker plays.
func bell(level float64) audio.Sound {
	const rate, seconds, noteLength = 16000, 2, 16000 / 5
	samples := make([]int16, seconds*rate)
	for n, hertz := range []float64{1174.66, 880, 1174.66, 880} {
		for i := range noteLength {
			at := float64(i) / noteLength
			envelope := min(1, at*30) * min(1, (1-at)*5) * math.Exp(-1.5*at)
			samples[n*noteLength+i] = int16(level * 0.7 * math.MaxInt16 * envelope * math.Sin(2*math.Pi*hertz*float64(i)/rate))
		}
	}
	return audio.Sound{Samples: samples, Rate: rate, Urgent: true}
}
