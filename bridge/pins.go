package bridge

import (
	"context"
	"sync"
	"time"

	"periph.io/x/conn/v3/gpio"

	"comstar/internal/pins"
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
	button := func(name string, pressed func()) {
		start(name, func(pin gpio.PinIO) error { return pins.Button(ctx, pin, pressed) })
	}
	step := func(delta int) func() {
		return func() {
			if _, err := b.adjustVolume(delta); err != nil {
				b.log.Warn("a volume button had no effect", "why", err)
			}
		}
	}
	config := b.config.Pins
	button(config.Sleep, func() { b.update(func() { b.asleep = !b.asleep }) })
	button(config.MicMute, func() { b.MuteMic(!b.Mic().Muted) })
	button(config.VolumeUp, step(volumeStep))
	button(config.VolumeDown, step(-volumeStep))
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
	case b.asleep:
		return pins.Pattern{}, changed
	case !b.link.online:
		return pins.Pattern{Lit: 500 * time.Millisecond, Dark: 500 * time.Millisecond}, changed
	}
	return pins.Pattern{Lit: time.Second}, changed
}
