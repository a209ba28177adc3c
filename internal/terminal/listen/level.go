package listen

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"comstar/audio"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/internal/terminal/room"
)

// meterLinger is how long the badge outlasts a measurement, so that a run of them is announced once.
const meterLinger = 2 * time.Second

type meter struct {
	mu    sync.Mutex   // held for a whole measurement
	count atomic.Int64 // of measurements begun
}

// Level serves terminal.MicLevelRoute.
func (l *Listener) Level(ctx context.Context, _ terminal.None) (terminal.MicLevel, error) {
	l.meter.mu.Lock()
	defer l.meter.mu.Unlock()
	defer l.lingerBadge(l.meter.count.Add(1))
	began, err := l.showMetering(ctx)
	var decibels float64
	if err == nil {
		decibels, err = l.measure(ctx)
	}
	state := l.Room.Snapshot()
	if blocked := state.ListenBlocked(); blocked != nil { // perhaps only since it began
		err = blocked
	} else if err == nil && !state.Metering {
		err = tool.Faultf(tool.Unavailable, "the microphone was muted meanwhile")
	}
	if err != nil {
		return terminal.MicLevel{Fault: tool.AsFault(err, tool.DeviceError)}, nil
	}
	return terminal.MicLevel{Decibels: int(math.Round(max(decibels, terminal.Silence))), Began: began}, nil
}

// showMetering puts the badge up and, if it was down, plays the cue. One of the two must work.
func (l *Listener) showMetering(ctx context.Context) (began bool, err error) {
	mic := l.Audio.Status().Mic
	l.Room.Update(func(s *room.State) {
		if err = s.ListenBlocked(); err == nil && !mic.OK {
			err = tool.Faultf(tool.DeviceError, "no microphone: %s", mic.Problem)
		}
		if err == nil {
			began, s.Metering = !s.Metering, true
		}
	})
	if !began {
		return false, err
	}
	drawErr := l.Room.Draw()
	if err := l.Announce(ctx); err != nil && drawErr != nil {
		l.Room.Update(func(s *room.State) { s.Metering = false })
		return false, err
	}
	return true, nil
}

// Announce plays the cue, which a muted speaker does not silence.
func (l *Listener) Announce(ctx context.Context) error {
	c := &cue{played: make(chan struct{})}
	l.play(ctx, c)
	return c.err
}

func (l *Listener) measure(ctx context.Context) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, micStall)
	defer cancel()
	decibels, err := Loudness(ctx, l.Audio, terminal.LevelTime)
	if err != nil {
		return 0, tool.Faultf(tool.DeviceError, "the microphone's sound stopped").WithHint("check that it is plugged in")
	}
	return decibels, nil
}

// lingerBadge takes the badge down in a while, unless another measurement has begun by then.
func (l *Listener) lingerBadge(measurement int64) {
	time.AfterFunc(meterLinger, func() {
		l.Room.Update(func(s *room.State) { s.Metering = s.Metering && l.meter.count.Load() != measurement })
	})
}

// Loudness is the RMS about its mean of the next second of sound at most, in dBFS: minus infinity if every sample is the same.
func Loudness(ctx context.Context, system *audio.System, length time.Duration) (float64, error) {
	tap := system.Tap(system.NextFrame())
	defer tap.Close()
	var count, sum, squares int64
	for range min(length, time.Second) / audio.FrameTime {
		frame, err := tap.Read(ctx)
		if err != nil {
			return 0, err
		}
		for _, sample := range frame.Samples {
			count, sum, squares = count+1, sum+int64(sample), squares+int64(sample)*int64(sample)
		}
	}
	return 20 * math.Log10(math.Sqrt(float64(count*squares-sum*sum))/float64(count)/(1<<15)), nil
}
