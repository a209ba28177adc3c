// Package listen spots the wake word, and records one utterance when the hub asks.
package listen

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"comstar/audio"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/internal/terminal/room"
	"comstar/internal/terminal/utterance"
	"comstar/internal/terminal/wake"
)

const (
	claimWithin   = 4 * time.Second // or the hub has missed a wake word
	longestListen = 60 * time.Second
	micStall      = 3 * time.Second
)

// A Listener is the only way by which the microphone's sound leaves the terminal.
type Listener struct {
	Room  *room.Room
	Audio *audio.System
	Wake  wake.Config // once it runs, use WakeConfig and ReplaceWake
	Log   *slog.Logger

	cue       atomic.Pointer[cue] // the latest
	pauses    pauses
	lastWake  atomic.Pointer[time.Time]
	wakeName  atomic.Pointer[string]
	wakeState atomic.Pointer[error] // nil while the engine is starting
	meter     meter

	wakeMu     sync.Mutex // guards Wake and stopEngine
	stopEngine context.CancelFunc
}

// A cue is the tone that tells the room that the terminal listens.
type cue struct {
	from      int64 // the first frame of sound that may leave
	afterWord bool
	played    chan struct{}
	err       error // read it after played
}

// Start is what the wake word and the talk button do: it wakes the terminal, interrupts its speech, plays the cue,
// and tells the hub, which has claimWithin to ask for the sound. If the hub is recording already, that begins afresh.
func (l *Listener) Start(ctx context.Context, event terminal.Event, from int64) {
	c := &cue{from: from, afterWord: event.Type == terminal.WakeWord, played: make(chan struct{})}
	var listening *room.Listening
	l.Room.Playback.Interrupt(room.Addressed)
	l.Room.Show(func(s *room.State) {
		if !c.afterWord || !s.MicMuted {
			s.Asleep = false
		}
		if s.MicMuted {
			return
		}
		if c.afterWord {
			l.lastWake.Store(new(time.Now()))
		}
		if s.Listening == nil || s.Listening.Stop == nil {
			s.Listening = &room.Listening{}
			l.Room.Events.Add(event)
		}
		listening, s.Caption = s.Listening, nil
		l.cue.Store(c)
	})
	if listening == nil {
		return
	}
	kept := l.Audio.Tap(from) // until the hub has had its chance
	l.play(ctx, c)
	time.AfterFunc(claimWithin, func() {
		defer kept.Close()
		if ctx.Err() == nil && listening.Stop == nil {
			l.end(listening)
		}
	})
}

// end does nothing if another listening has taken this one's place.
func (l *Listener) end(listening *room.Listening) {
	l.Room.Show(func(s *room.State) {
		if s.Listening == listening {
			s.Listening = nil
		}
	})
}

func (l *Listener) play(ctx context.Context, c *cue) {
	defer close(c.played)
	tone, _ := audio.Tone("ack")
	tone.Urgent = true
	if _, err := l.Audio.Play(ctx, tone); err != nil {
		c.err = tool.Faultf(tool.DeviceError, "the terminal does not listen without a tone to say so: %v", err)
	}
}

// Listen serves terminal.ListenRoute.
func (l *Listener) Listen(ctx context.Context, request terminal.Listen) (terminal.Heard, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer l.Audio.Tap(0).Close() // keeps the sound from the cue on
	listening := &room.Listening{Stop: stop}
	var c *cue
	var pcm []byte
	var err error
	l.Room.Show(func(s *room.State) { c, err = l.claim(s, listening, request.AfterWake) })
	if err == nil {
		defer l.end(listening)
		defer l.pauses.reach(nil)
		if !request.AfterWake {
			l.play(ctx, c)
		}
		pcm, err = l.record(ctx, stop, request)
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return terminal.Heard{Fault: tool.AsFault(err, tool.DeviceError)}, nil
	}
	return terminal.Heard{PCM: pcm}, nil
}

// claim gives the microphone to one request of the hub's, and returns the cue from which it records.
func (l *Listener) claim(s *room.State, listening *room.Listening, afterWake bool) (*cue, error) {
	mic := l.Audio.Status().Mic
	switch {
	case s.ListenBlocked() != nil:
		return nil, s.ListenBlocked()
	case !mic.OK:
		return nil, tool.Faultf(tool.DeviceError, "no microphone: %s", mic.Problem)
	case s.Listening != nil && s.Listening.Stop != nil:
		return nil, tool.Faultf(tool.Unavailable, "the terminal is already listening for someone else").
			WithHint("try again in a few seconds")
	case afterWake && s.Listening == nil:
		return nil, tool.Faultf(tool.Unavailable, "there has been no wake word in the last %v", claimWithin)
	case !afterWake:
		l.cue.Store(&cue{from: l.Audio.NextFrame(), played: make(chan struct{})})
	}
	s.Listening = listening
	return l.cue.Load(), nil
}

func (l *Listener) record(ctx context.Context, stop context.CancelCauseFunc, request terminal.Listen) ([]byte, error) {
	stall := time.AfterFunc(micStall, func() { stop(errors.New("the microphone's sound stopped; check that it is plugged in")) })
	defer stall.Stop()
	var c *cue
	var tap *audio.Tap
	var speech *utterance.Detector
	for {
		if latest := l.cue.Load(); latest != c {
			c = latest
			stall.Stop()
			<-c.played
			if c.err != nil {
				return nil, c.err
			}
			tap = l.Audio.Tap(c.from - utterance.History)
			defer tap.Close()
			var err error
			if speech, err = l.newDetector(c, request); err != nil {
				return nil, err
			}
		}
		stall.Reset(micStall)
		frame, err := tap.Read(ctx)
		if err != nil {
			return nil, err
		}
		wasPaused := speech.Paused()
		if speech.Add(frame) {
			return speech.PCM(), nil
		}
		if speech.Paused() && !wasPaused {
			l.pauses.reach(speech.PCM())
		}
	}
}

// newDetector starts the wait for speech now, after the cue.
func (l *Listener) newDetector(c *cue, request terminal.Listen) (*utterance.Detector, error) {
	return utterance.New(utterance.Config{
		From: c.from, AfterWord: c.afterWord,
		Wait: time.Duration(request.WaitMs)*time.Millisecond + time.Duration(l.Audio.NextFrame()-c.from)*audio.FrameTime,
		Max:  min(time.Duration(request.MaxMs)*time.Millisecond, longestListen),
	})
}
