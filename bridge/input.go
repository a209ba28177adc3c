package bridge

import (
	"context"
	"os"

	"comstar/internal/terminal/input"
	"comstar/internal/terminal/question"
)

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
		Pressed: func(key input.Key) { b.panel.Press(ctx, key) },
	})
}

// tap does one thing: the first that applies.
func (b *bridge) tap(ctx context.Context, at input.Point) {
	switch {
	case b.room.Asleep():
		b.room.SetAsleep(false)
	case b.questions.Tap(at.X, at.Y):
	case b.config.Input.TapToListen:
		b.panel.Press(ctx, input.Talk)
	}
}
