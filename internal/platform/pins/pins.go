// Package pins finds this board's pins, and drives a terminal's buttons and status LED.
package pins

import (
	"context"
	"fmt"
	"time"

	"periph.io/x/conn/v3/gpio"
)

// settle is how long a contact must keep still before its level is believed.
const settle = 25 * time.Millisecond

// RetryEvery is how often a pin that could not be claimed is tried again. A Pi 5's appear some time after boot.
const RetryEvery = 2 * time.Second

// Button calls pressed once for each press of a button wired from the pin to ground, until ctx ends.
func Button(ctx context.Context, pin gpio.PinIn, pressed func()) error {
	if err := pin.In(gpio.PullUp, gpio.BothEdges); err != nil {
		return fmt.Errorf("read the button on %s: %w", pin.Name(), err)
	}
	for level := pin.Read(); ctx.Err() == nil; {
		if !pin.WaitForEdge(500 * time.Millisecond) {
			continue
		}
		for ctx.Err() == nil && pin.WaitForEdge(settle) {
		}
		before := level
		level = pin.Read()
		if before == gpio.High && level == gpio.Low {
			pressed()
		}
	}
	return nil
}

// A Pattern is how long the LED is lit, then dark. With either at zero it is steady.
type Pattern struct{ Lit, Dark time.Duration }

// LED shows whatever pattern current returns, asking again when its channel closes.
// The LED is dark once ctx has ended.
func LED(ctx context.Context, pin gpio.PinOut, current func() (Pattern, <-chan struct{})) error {
	defer func() { _ = pin.Out(gpio.Low) }()
	var shown Pattern
	var flip <-chan time.Time
	for lit := true; ctx.Err() == nil; {
		pattern, changed := current()
		switch {
		case pattern.Lit == 0 || pattern.Dark == 0:
			lit, flip = pattern.Lit > 0, nil
		case pattern == shown && flip != nil: // or frequent changes would hold the flip off for ever
		case lit:
			flip = time.After(pattern.Lit)
		default:
			flip = time.After(pattern.Dark)
		}
		shown = pattern
		if err := pin.Out(gpio.Level(lit)); err != nil {
			return fmt.Errorf("drive the LED on %s: %w", pin.Name(), err)
		}
		select {
		case <-flip:
			lit, flip = !lit, nil
		case <-changed:
		case <-ctx.Done():
		}
	}
	return nil
}
