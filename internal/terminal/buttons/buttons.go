package bridge

import (
	"context"
	"errors"
	"sync"
	"time"

	"periph.io/x/conn/v3/gpio"

	"comstar/control"
	"comstar/internal/platform/pins"
	"comstar/internal/protocol/terminal"
)

const volumeStep = 10

// runPins serves the configured buttons and LED until ctx ends. A pin that
// fails is reported, and the rest carry on.
func (b *bridge) runPins(ctx context.Context, find func(string) (gpio.PinIO, error)) {
	var running sync.WaitGroup
	start := func(name string, run func(gpio.PinIO) error) {
		if name == "" {
			return
		}
		running.Go(func() {
			pin, err := find(name)
			if err == nil {
				err = run(pin)
			}
			if err != nil {
				b.log.Warn("a pin is not working", "why", err)
				b.update(func() { b.pinFault = err.Error() })
			}
		})
	}
	button := func(key, name string, pressed func()) {
		start(name, func(pin gpio.PinIO) error {
			return pins.Button(ctx, pin, func() {
				b.emit(terminal.Button, key)
				pressed()
			})
		})
	}
	step := func(delta int) func() {
		return func() {
			if _, err := b.adjustVolume(delta); err != nil && !errors.Is(err, control.ErrNotSaved) {
				b.log.Warn("a volume button had no effect", "why", err)
			}
		}
	}
	config := b.config.Pins
	button("sleep", config.Sleep, func() { b.update(func() { b.asleep = !b.asleep }) })
	button("mic_mute", config.MicMute, func() { b.MuteMic(!b.Mic().Muted) })
	button("volume_up", config.VolumeUp, step(volumeStep))
	button("volume_down", config.VolumeDown, step(-volumeStep))
	start(config.Talk, func(pin gpio.PinIO) error {
		return pins.Button(ctx, pin, func() {
			b.summon(ctx, terminal.Event{Type: terminal.Button, Detail: terminal.TalkButton}, b.audio.NextFrame())
		})
	})
	start(config.LED, func(pin gpio.PinIO) error { return pins.LED(ctx, pin, b.ledPattern) })
	running.Wait()
}

func (b *bridge) ledPattern() (pins.Pattern, <-chan struct{}) {
	changed := b.changed.Next()
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.settings.MicMuted:
		return pins.Pattern{Lit: 100 * time.Millisecond, Dark: 1900 * time.Millisecond}, changed
	case b.hearing.listening != nil:
		return pins.Pattern{Lit: 100 * time.Millisecond, Dark: 100 * time.Millisecond}, changed
	case b.asleep:
		return pins.Pattern{}, changed
	case !b.link.online:
		return pins.Pattern{Lit: 500 * time.Millisecond, Dark: 500 * time.Millisecond}, changed
	}
	return pins.Pattern{Lit: time.Second}, changed
}
