package bridge

import (
	"context"
	"os"
	"time"

	"comstar/internal/terminal/input"
	"comstar/internal/terminal/question"
	"comstar/internal/terminal/room"
)

// doubleTap keeps the second of two quick taps, as on a choice that has just gone, from opening the microphone.
const doubleTap = 700 * time.Millisecond

// wireInput leaves this machine's own touchscreen and keys alone where the screen or the sound is not real.
func (b *bridge) wireInput(screen, sound string) {
	config := b.config.Input
	if config.Touch == input.Auto && (screen == "virtual" || screen == "off") {
		config.Touch = input.Off
	}
	if config.Keys == input.Auto && (sound == "virtual" || sound == "off") {
		config.Keys = input.Off
	}
	b.input = &input.Devices{Config: config, Class: os.DirFS("/sys/class/input"), Log: b.log}
	b.questions = &question.Board{Room: b.room, Screen: b.screen, Audio: b.audio, Touchable: b.input.Touchable}
}

func (b *bridge) runInput(ctx context.Context) {
	b.input.Run(ctx, input.Handlers{
		Tapped:  func(at input.Point) { b.tap(ctx, at) },
		Dragged: func(by input.Point) { b.display.Drag(by.X, by.Y) },
		Pressed: func(key input.Key) { b.press(ctx, key) },
	})
}

// tap does one thing: the first that applies.
func (b *bridge) tap(ctx context.Context, at input.Point) {
	last := b.lastTap.Swap(new(time.Now()))
	switch state := b.room.Snapshot(); {
	case state.Ringing() || state.Asleep:
		b.rouse(state)
	case b.questions.Tap(at.X, at.Y):
	case b.config.Input.TapToListen && (last == nil || time.Since(*last) > doubleTap):
		b.panel.Press(ctx, input.Talk)
	}
}

func (b *bridge) press(ctx context.Context, key input.Key) {
	state := b.room.Snapshot()
	if key != input.MicMute { // whoever wants privacy does not want the camera woken
		b.rouse(state)
	}
	if key == input.PlayPause && state.Ringing() {
		return
	}
	b.panel.Press(ctx, key)
	if key == input.PlayPause {
		_, _ = b.player.ToggleMedia() // with no music, the event is all
	}
}

// rouse ends any ringing, and wakes the terminal.
func (b *bridge) rouse(state room.State) {
	if state.Ringing() {
		b.room.Playback.Interrupt(room.Addressed)
	}
	if state.Asleep {
		b.room.SetAsleep(false)
	}
}
