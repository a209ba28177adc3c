// Package buttons gives the terminal's buttons their jobs, and shows the room's state on its LED.
package buttons

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"periph.io/x/conn/v3/gpio"

	"comstar/internal/platform/pins"
	"comstar/internal/platform/wakeup"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/health"
	"comstar/internal/terminal/input"
	"comstar/internal/terminal/listen"
	"comstar/internal/terminal/room"
	"comstar/internal/terminal/speaker"
)

// Config is the pins section of the configuration.
type Config struct {
	At         yamlfile.At
	Sleep      string `yaml:"sleep"`
	MicMute    string `yaml:"mic_mute"`
	VolumeUp   string `yaml:"volume_up"`
	VolumeDown string `yaml:"volume_down"`
	Talk       string `yaml:"talk"`
	LED        string `yaml:"led"`

	names []string // of all the pins in use
}

// Check reports the mistakes in the section.
func (c *Config) Check() {
	for _, pin := range []*string{&c.Sleep, &c.MicMute, &c.VolumeUp, &c.VolumeDown, &c.Talk, &c.LED} {
		*pin = strings.ToUpper(strings.TrimSpace(*pin))
		if slices.Contains(c.names, *pin) {
			c.At.Errorf("", "the pin %s is given two jobs", *pin)
		} else if *pin != "" {
			c.names = append(c.names, *pin)
		}
	}
}

// A Panel is the buttons and the LED.
type Panel struct {
	Config   Config
	Find     func(name string) (gpio.PinIO, error)
	Room     *room.Room
	Speaker  *speaker.Speaker
	Listener *listen.Listener
	Log      *slog.Logger

	mu     sync.Mutex
	faults map[string]error // by pin; nil for one that works
}

// Probe looks for each pin without using it, for the doctor of a bridge that is not running.
func (p *Panel) Probe() {
	for _, name := range p.Config.names {
		_, err := p.Find(name)
		p.note(name, err)
	}
}

// note records how a pin is doing, and logs a change.
func (p *Panel) note(name string, fault error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch before := p.faults[name]; {
	case fault == nil && before != nil:
		p.Log.Info("a pin works now", "pin", name)
	case fault != nil && (before == nil || before.Error() != fault.Error()):
		p.Log.Warn("a pin is not working", "why", fault)
	}
	if p.faults == nil {
		p.faults = map[string]error{}
	}
	p.faults[name] = fault
}

// Status reports whether any pin is configured, and what is wrong with the first that does not work.
func (p *Panel) Status() (configured bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, name := range p.Config.names {
		err = cmp.Or(err, p.faults[name])
	}
	return len(p.Config.names) > 0, err
}

// Findings is empty with no pins configured.
func (p *Panel) Findings() []health.Finding {
	configured, err := p.Status()
	if !configured {
		return nil
	} else if err == nil {
		return []health.Finding{health.Good("pins", "%s", strings.Join(p.Config.names, ", "))}
	}
	found := health.Blame("pins", err, "check that no other program or overlay holds that pin")
	found.Fix += "; it is tried every 2 s, but a new name or group needs a restart"
	return []health.Finding{found}
}

// Run serves the configured buttons and LED until ctx ends. A pin that
// fails is reported and tried again, and the rest carry on.
func (p *Panel) Run(ctx context.Context) {
	var running sync.WaitGroup
	start := func(name string, run func(gpio.PinIO) error) {
		if name != "" {
			running.Go(func() { p.serve(ctx, name, run) })
		}
	}
	config := p.Config
	for key, name := range map[input.Key]string{
		sleepKey: config.Sleep, input.MicMute: config.MicMute, input.Talk: config.Talk,
		input.VolumeUp: config.VolumeUp, input.VolumeDown: config.VolumeDown,
	} {
		start(name, func(pin gpio.PinIO) error { return pins.Button(ctx, pin, func() { p.Press(ctx, key) }) })
	}
	start(config.LED, func(pin gpio.PinIO) error { return pins.LED(ctx, pin, p.ledPattern) })
	running.Wait()
}

func (p *Panel) serve(ctx context.Context, name string, run func(gpio.PinIO) error) {
	for ctx.Err() == nil {
		pin, err := p.claim(name)
		if err == nil {
			p.note(name, nil)
			err = run(pin)
		}
		p.note(name, err)
		wakeup.Sleep(ctx, pins.RetryEvery)
	}
}

func (p *Panel) claim(name string) (gpio.PinIO, error) {
	pin, err := p.Find(name)
	if err != nil {
		return nil, err
	}
	if name == p.Config.LED {
		err = pin.Out(gpio.Low)
	} else {
		err = pin.In(gpio.PullUp, gpio.NoEdge)
	}
	if err != nil {
		return nil, fmt.Errorf("claim %s: %w", name, err)
	}
	return pin, nil
}

func (p *Panel) ledPattern() (pins.Pattern, <-chan struct{}) {
	state, changed := p.Room.Subscribe()
	switch {
	case state.MicMuted:
		return pins.Pattern{Lit: 100 * time.Millisecond, Dark: 1900 * time.Millisecond}, changed
	case state.Listens():
		return pins.Pattern{Lit: 100 * time.Millisecond, Dark: 100 * time.Millisecond}, changed
	case state.Asleep:
		return pins.Pattern{}, changed
	case !state.Link.Online:
		return pins.Pattern{Lit: 500 * time.Millisecond, Dark: 500 * time.Millisecond}, changed
	}
	return pins.Pattern{Lit: time.Second}, changed
}
