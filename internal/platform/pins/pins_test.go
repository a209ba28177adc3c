package pins

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"periph.io/x/conn/v3/gpio"
	"periph.io/x/conn/v3/gpio/gpiotest"
)

func TestABouncingContactIsOnePress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pin := &gpiotest.Pin{N: "GPIO17", EdgesChan: make(chan gpio.Level)}
		ctx, cancel := context.WithCancel(t.Context())
		var presses atomic.Int32
		ended := make(chan error)
		go func() { ended <- Button(ctx, pin, func() { presses.Add(1) }) }()
		synctest.Wait()
		bounce := func(levels ...gpio.Level) {
			for _, level := range levels {
				pin.EdgesChan <- level
				time.Sleep(3 * time.Millisecond)
			}
			time.Sleep(200 * time.Millisecond)
		}
		for range 2 {
			bounce(gpio.Low, gpio.High, gpio.Low, gpio.High, gpio.Low)
			bounce(gpio.High, gpio.Low, gpio.High)
		}
		bounce(gpio.Low, gpio.High) // a glitch
		cancel()
		if err := <-ended; err != nil || presses.Load() != 2 {
			t.Errorf("%d presses and error %v, want 2 and none", presses.Load(), err)
		}
	})
}

func TestTheLEDKeepsItsRhythmThroughOtherChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pin, changed := &gpiotest.Pin{N: "GPIO24"}, make(chan struct{})
		go func() {
			_ = LED(t.Context(), pin, func() (Pattern, <-chan struct{}) {
				return Pattern{Lit: 100 * time.Millisecond, Dark: 1900 * time.Millisecond}, changed
			})
		}()
		time.Sleep(50 * time.Millisecond)
		for second := range 5 {
			if lit := pin.Read() == gpio.High; lit != (second%2 == 0) {
				t.Errorf("in second %d, lit is %v", second, lit)
			}
			changed <- struct{}{}
			time.Sleep(time.Second)
		}
	})
}
