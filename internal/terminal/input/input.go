// Package input reads touchscreens, and the volume and mute keys of USB speakerphones, through evdev. Start at [Devices.Run].
package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"comstar/internal/platform/hint"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/health"
)

const (
	scanEvery  = 2 * time.Second
	maxDevices = 16
)

// Handlers are called from a goroutine of each device's own.
type Handlers struct {
	Tapped  func(Point)
	Dragged func(by Point)
	Pressed func(Key)
}

// Devices are those that are plugged in.
type Devices struct {
	Config Config
	Class  fs.FS // /sys/class/input
	Log    *slog.Logger

	mu    sync.Mutex
	known map[device]*status
}

type status struct {
	name    string
	serving bool  // it has a goroutine
	open    bool  // and that is reading
	fault   error // why the last one ended
	reading *[2]int32
}

// Run reads the devices, as they come and go, until ctx ends.
func (d *Devices) Run(ctx context.Context, on Handlers) {
	if d.Config.Touch == Off && d.Config.Keys == Off {
		return
	}
	var readers sync.WaitGroup
	defer readers.Wait()
	for {
		for dev, s := range d.claim(d.wanted()) {
			readers.Go(func() { d.release(ctx, dev, s, d.serve(ctx, dev, s, on)) })
		}
		if !wakeup.Sleep(ctx, scanEvery) {
			return
		}
	}
}

func (d *Devices) wanted() map[device]string {
	wanted := discover(d.Class, longBytes)
	for touch, setting := range map[bool]string{true: d.Config.Touch, false: d.Config.Keys} {
		if setting != Auto {
			maps.DeleteFunc(wanted, func(dev device, _ string) bool { return dev.touch == touch })
		}
		if setting != Auto && setting != Off {
			wanted[device{setting, touch}] = setting
		}
	}
	return wanted
}

// claim forgets the devices that have gone, and returns those that nothing reads yet.
func (d *Devices) claim(wanted map[device]string) map[device]*status {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.known == nil {
		d.known = map[device]*status{}
	}
	maps.DeleteFunc(d.known, func(dev device, s *status) bool {
		name, present := wanted[dev]
		return !s.serving && (!present || name != s.name)
	})
	idle := map[device]*status{}
	for dev, name := range wanted {
		if d.known[dev] == nil && len(d.known) < maxDevices {
			d.known[dev] = &status{name: name}
		}
		if s := d.known[dev]; s != nil && !s.serving {
			s.serving, idle[dev] = true, s
		}
	}
	return idle
}

// release logs a problem once, however long it lasts.
func (d *Devices) release(ctx context.Context, dev device, s *status, fault error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if ctx.Err() == nil && fmt.Sprint(fault) != fmt.Sprint(s.fault) {
		d.Log.Info("an input device is not being read", "device", dev.path, "name", s.name, "why", fault)
	}
	s.serving, s.open, s.fault = false, false, fault
}

func (d *Devices) serve(ctx context.Context, dev device, s *status, on Handlers) error {
	file, err := os.OpenFile(dev.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrPermission) {
		return hint.Add(err, "install 60-comstar-bridge.rules, or add the bridge's user to the group input")
	} else if err != nil {
		return err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()

	take, codes := (&keypad{pressed: on.Pressed}).take, slices.Collect(maps.Keys(keyJobs))
	if dev.touch {
		screen, err := d.touchscreen(file, s, on)
		if err != nil {
			return err
		}
		take, codes = screen.take, []uint16{btnTouch, btnLeft}
	}
	if err := onlyKeys(file, codes); err != nil && !errors.Is(err, syscall.ENOTTY) { // a pipe has no mask
		return fmt.Errorf("mask the other keys of %s: %w", dev.path, err)
	}
	d.mu.Lock()
	s.open, s.fault = true, nil
	d.mu.Unlock()
	return readEvents(file, longBytes, take)
}

func (d *Devices) touchscreen(file *os.File, s *status, on Handlers) (*touchscreen, error) {
	xRange, yRange := d.Config.XRange, d.Config.YRange
	if xRange == nil {
		xRange = rangeOf(file, absMTX, absX)
	}
	if yRange == nil {
		yRange = rangeOf(file, absMTY, absY)
	}
	if xRange == nil || yRange == nil {
		return nil, hint.New(file.Name()+" does not say how large it is", "check that it is a touchscreen, or give input.x_range and y_range")
	}
	screen := &touchscreen{
		tapped: on.Tapped, dragged: on.Dragged, state: func() []event { return touchState(file) },
		place: func(x, y int32) Point {
			d.mu.Lock()
			defer d.mu.Unlock()
			s.reading = &[2]int32{x, y}
			return d.Config.place(x, y, xRange, yRange)
		},
	}
	screen.resync()
	return screen, nil
}

// Touchable reports whether a touchscreen is being read.
func (d *Devices) Touchable() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	for dev, s := range d.known {
		if dev.touch && s.open {
			return true
		}
	}
	return false
}

// Findings has one for each device. Keys that nobody asked for by name, such as a laptop's, are no fault if they cannot be read.
func (d *Devices) Findings() (found []health.Finding) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, dev := range slices.SortedFunc(maps.Keys(d.known), func(a, b device) int { return cmp.Compare(a.path, b.path) }) {
		s, part := d.known[dev], "keys"
		if dev.touch {
			part = "touch"
		}
		switch {
		case s.open && s.reading != nil:
			found = append(found, health.Good(part, "%s, last touched at x %d, y %d", s.name, s.reading[0], s.reading[1]))
		case s.open:
			found = append(found, health.Good(part, "%s", s.name))
		case s.fault != nil && (dev.touch || d.Config.Keys != Auto):
			found = append(found, health.Blame(part, s.fault, "check that it is plugged in, and the path under input"))
		}
	}
	return found
}
