package gpio

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"periph.io/x/conn/v3/gpio"

	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
)

// A line is one pin, in terms of on and off. Off is the safe level.
type line struct {
	pinSetup
	name   string
	find   func(string) (gpio.PinIO, error)
	turn   *semaphore.Weighted // held for a whole set or pulse
	closed chan struct{}

	mu  sync.Mutex
	pin gpio.PinIO // nil until claimed
	on  bool
}

// with runs f on the pin, claiming it first if that has not yet worked.
func (l *line) with(f func() error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	select {
	case <-l.closed:
		return driver.Stopped()
	default:
	}
	if l.pin == nil {
		pin, err := l.find(l.name)
		if err == nil && l.output {
			err = pin.Out(gpio.Level(l.activeLow))
		} else if err == nil {
			err = pin.In(l.pull, gpio.NoEdge)
		}
		if err != nil {
			return tool.Faultf(tool.Unavailable, "claim %s: %v", l.name, err)
		}
		l.pin = pin
	}
	return f()
}

// drive needs mu, and a claimed pin.
func (l *line) drive(on bool) error {
	if err := l.pin.Out(gpio.Level(on != l.activeLow)); err != nil {
		return tool.Faultf(tool.DeviceError, "switch %s %s: %v", l.name, word(on), err)
	}
	l.on = on
	return nil
}

func (l *line) read() (on bool, err error) {
	err = l.with(func() error {
		on = l.on
		if !l.output {
			on = bool(l.pin.Read()) != l.activeLow
		}
		return nil
	})
	return on, err
}

func (l *line) inTurn(ctx context.Context, f func() error) error {
	if l.turn.Acquire(ctx, 1) != nil {
		return tool.Faultf(tool.Unavailable, "the call ended before %s was free", l.name)
	}
	defer l.turn.Release(1)
	return f()
}

func (l *line) set(ctx context.Context, on bool) error {
	return l.inTurn(ctx, func() error { return l.with(func() error { return l.drive(on) }) })
}

func (l *line) pulse(ctx context.Context, length time.Duration) error {
	return l.inTurn(ctx, func() error {
		if end, ok := ctx.Deadline(); ok && time.Until(end) <= length {
			return tool.Faultf(tool.Unavailable, "a pulse of %v on %s would outlast the call", length, l.name).
				WithHint("raise the method's timeout_ms")
		}
		if err := l.with(func() error {
			if l.on {
				return tool.Faultf(tool.DeviceError, "%s is on already, so it cannot pulse", l.name).WithHint("switch it off first")
			}
			return l.drive(true)
		}); err != nil {
			return err
		}
		select {
		case <-time.After(length):
			return l.rest()
		case <-ctx.Done():
		case <-l.closed:
		}
		if err := l.rest(); err != nil {
			return err
		}
		return fmt.Errorf("the pulse on %s was cut short", l.name)
	})
}

// rest switches an output off, even after closing. Its error is no Fault, since the pin did move.
func (l *line) rest() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.on {
		return nil
	}
	if err := l.drive(false); err != nil {
		return fmt.Errorf("%s may still be on: %s", l.name, err.Error())
	}
	return nil
}

func word(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
