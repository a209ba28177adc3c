package listen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"comstar/audio"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/room"
	"comstar/internal/terminal/wake"
)

// staleWord is the age past which a spotted wake word is ignored.
const staleWord = int64(12 * time.Second / audio.FrameTime)

// ErrStarting is the wake word's state until its engine takes sound, or fails.
var ErrStarting = errors.New("starting")

func (l *Listener) Mic() terminal.Mic {
	mic := terminal.Mic{Muted: l.Room.Snapshot().MicMuted, DeviceOK: l.Audio.Status().Mic.OK}
	if last := l.lastWake.Load(); last != nil {
		mic.LastWakeAgoMs = new(time.Since(*last).Milliseconds())
	}
	return mic
}

// WakeState is nil while the wake word's engine is taking sound, and otherwise says why it is not.
func (l *Listener) WakeState() error {
	if state := l.wakeState.Load(); state != nil {
		return *state
	}
	return ErrStarting
}

// WakeWord is what to say to wake the terminal, or empty if that is not known or would not work now.
func (l *Listener) WakeWord() string {
	name := l.wakeName.Load()
	if name == nil || l.WakeState() != nil || !l.Audio.Status().Mic.OK {
		return ""
	}
	return *name
}

// Run starts listening at each wake word, and ducks streams while the terminal listens, until ctx ends.
func (l *Listener) Run(ctx context.Context) {
	var ducking sync.WaitGroup
	defer ducking.Wait()
	ducking.Go(func() { l.duck(ctx) })
	l.Spot(ctx, func(after int64) {
		if ctx.Err() == nil && l.Audio.NextFrame()-after < staleWord {
			l.Start(ctx, terminal.Event{Type: terminal.WakeWord}, after)
		}
	})
}

// Stop is what the word "stop" does. While the terminal listens, that word belongs to the request instead.
func (l *Listener) Stop() {
	switch state := l.Room.Snapshot(); {
	case state.Listening != nil:
		return
	case state.Ringing():
		l.Room.Playback.Interrupt(room.Addressed) // which the music outlasts
	default:
		l.Room.Playback.Interrupt(room.Stopped)
	}
	l.Room.Events.Add(terminal.Event{Type: terminal.StopWord})
}

func (l *Listener) duck(ctx context.Context) {
	release := func() {}
	for ctx.Err() == nil {
		state, changed := l.Room.Subscribe()
		before := release
		release = func() {}
		if state.Listening != nil {
			release = l.Audio.Duck()
		}
		before()
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	release()
}

// Spot runs the engine until ctx ends, and gives heard the first frame after each wake word.
func (l *Listener) Spot(ctx context.Context, heard func(after int64)) {
	for ctx.Err() == nil {
		engine, stop := context.WithCancel(ctx)
		l.wakeMu.Lock()
		config := l.Wake
		l.stopEngine = stop
		l.wakeMu.Unlock()
		l.runEngine(engine, config, heard)
		<-engine.Done()
	}
}

// WakeConfig is the wake word in use.
func (l *Listener) WakeConfig() wake.Config {
	l.wakeMu.Lock()
	defer l.wakeMu.Unlock()
	return l.Wake
}

// ReplaceWake starts another engine. From its return on, WakeState is that engine's.
func (l *Listener) ReplaceWake(config wake.Config) {
	l.wakeMu.Lock()
	defer l.wakeMu.Unlock()
	l.Wake = config
	if l.stopEngine != nil {
		l.stopEngine()
	}
	l.wakeState.Store(nil)
}

func (l *Listener) runEngine(ctx context.Context, config wake.Config, heard func(after int64)) {
	report := func(err error) {
		l.wakeMu.Lock()
		defer l.wakeMu.Unlock()
		if ctx.Err() == nil { // or else it has been replaced
			l.setWakeState(err)
		}
	}
	if backend := l.Audio.Status().Mic.Backend; backend == "virtual" || backend == "off" {
		report(errors.New("there is no wake word, since audio is " + backend))
		return
	}
	var tap *audio.Tap // made late, so that a terminal with no engine keeps no sound
	defer func() {
		if tap != nil {
			tap.Close()
		}
	}()
	wake.Spotter{
		Config: config, Dir: l.Room.Data, State: report, Heard: heard, Stopped: l.Stop,
		Read: func(ctx context.Context) (audio.Frame, error) {
			if tap == nil {
				tap = l.Audio.Tap(l.Audio.NextFrame())
			}
			return tap.Read(ctx)
		},
	}.Run(ctx)
}

// setWakeState logs a problem once, however long it lasts.
func (l *Listener) setWakeState(err error) {
	if fmt.Sprint(l.WakeState()) != fmt.Sprint(err) {
		l.Log.Info("wake word", "ok", err == nil, "problem", cmp.Or[any](err, ""))
	}
	if err == nil {
		l.wakeName.Store(new(l.Wake.Name())) // which reads the model, too slowly for every redraw
	}
	l.wakeState.Store(&err)
	l.Room.Update(func(*room.State) {}) // the screen names the wake word only while it works
}
