package bridge

import (
	"context"
	"errors"
	"time"

	"comstar/audio"
	"comstar/display"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/wake"
)

// staleWord is the age past which a spotted wake word is no longer an order.
const staleWord = int64(12 * time.Second / audio.FrameTime)

// hearing is the voice's part of the state, guarded by the bridge's mu.
type hearing struct {
	lastWake  time.Time
	word      partStatus
	listening *listening // nil unless sound may leave the terminal
}

// show adds the voice's state to a scene. Mode is empty unless a caller has set it.
func (h *hearing) show(scene *display.Scene) {
	if scene.Listening = h.listening != nil; scene.Listening && scene.Mode == "" {
		scene.Mode = display.Avatar
	}
}

func (h *hearing) lastWakeAgoMs() *int64 {
	if h.lastWake.IsZero() {
		return nil
	}
	return new(time.Since(h.lastWake).Milliseconds())
}

// wordStatus needs mu.
func (b *bridge) wordStatus(mic audio.DeviceStatus) partStatus {
	switch word := b.hearing.word; {
	case word.Problem != "":
		return word
	case !mic.OK:
		return partStatus{Problem: "microphone: " + mic.Problem}
	case !word.OK:
		return partStatus{Problem: wordStarting}
	}
	return partStatus{OK: true}
}

// awaitWakeWord runs until ctx ends, if there is a wake word.
func (b *bridge) awaitWakeWord(ctx context.Context) {
	b.spotWakeWord(ctx, func(after int64) {
		if ctx.Err() == nil && b.audio.NextFrame()-after < staleWord {
			b.summon(ctx, terminal.Event{Type: terminal.WakeWord}, after)
		}
	})
}

func (b *bridge) spotWakeWord(ctx context.Context, heard func(after int64)) {
	if backend := b.audio.Status().Mic.Backend; backend == "virtual" || backend == "off" {
		b.noteWordState(errors.New("there is no wake word, since audio is " + backend))
		return
	}
	var tap *audio.Tap // made late, so that a terminal with no engine keeps no sound
	defer func() {
		if tap != nil {
			tap.Close()
		}
	}()
	wake.Spotter{
		Config: b.config.Wake, Dir: b.data, State: b.noteWordState, Heard: heard,
		Read: func(ctx context.Context) (audio.Frame, error) {
			if tap == nil {
				tap = b.audio.Tap(b.audio.NextFrame())
			}
			return tap.Read(ctx)
		},
	}.Run(ctx)
}

func (b *bridge) noteWordState(err error) {
	state := partStatus{OK: err == nil}
	if err != nil {
		state.Problem = err.Error()
	}
	var before partStatus
	b.locked(func() { before, b.hearing.word = b.hearing.word, state })
	if state != before {
		b.log.Info("wake word", "ok", state.OK, "problem", state.Problem)
	}
}
