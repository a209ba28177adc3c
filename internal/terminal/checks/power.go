package checks

import (
	"context"
	"io/fs"
	"log/slog"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"

	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/health"
)

const (
	// powerPoll is shorter than the two seconds for which the kernel shows a dip.
	powerPoll     = 1500 * time.Millisecond
	dipRemembered = 24 * time.Hour
	sensorAwaited = 2 * time.Minute // its module may load after the bridge starts
	powerFix      = "use the Pi's official power supply with a short cable, and give hungry USB devices a powered hub"

	firmwareFlags        = "module/comstar_firmware/parameters/throttled"
	lowNow, lowSinceBoot = 1 << 0, 1 << 16
)

// Power reads a Raspberry Pi's under-voltage alarm. The driver clears the firmware's
// "since boot" flag each time it looks, so only watching catches a dip. Raspberry Pi OS's
// get_throttled is left alone: it is deprecated, and reading it logs a kernel warning.
// Debian's kernels have neither, so the card image brings a module that gives the firmware's own flags.
type Power struct {
	Sys fs.FS // /sys

	mu      sync.Mutex
	pi      bool
	alarm   string // the file, once found
	sensor  bool
	low     bool
	lastLow time.Time
	missed  bool // lastLow is only when the firmware was found to remember a dip
}

// look reads the alarm, and reports whether this is a Pi, whether it has the sensor, and whether a dip has just begun.
func (p *Power) look() (pi, sensor, dipped bool) {
	read := func(name string) string {
		text, _ := fs.ReadFile(p.Sys, name)
		return strings.TrimSpace(string(text))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pi = p.pi || strings.HasPrefix(read("firmware/devicetree/base/model"), "Raspberry Pi")
	if !p.pi {
		return false, false, false
	}
	if p.alarm == "" {
		names, _ := fs.Glob(p.Sys, "class/hwmon/*/name")
		for _, name := range names {
			if read(name) == "rpi_volt" {
				p.alarm = path.Join(path.Dir(name), "in0_lcrit_alarm")
			}
		}
	}
	value, was := read(p.alarm), p.low
	if value == "" {
		p.alarm = ""
	}
	flags, err := strconv.ParseUint(read(firmwareFlags), 0, 32)
	if err != nil {
		flags = 0
	}
	p.sensor, p.low = value != "" || err == nil, value == "1" || flags&lowNow != 0
	missed := !p.low && flags&lowSinceBoot != 0 && p.lastLow.IsZero()
	if p.low || missed {
		p.lastLow, p.missed = time.Now(), missed
	}
	return true, p.sensor, p.low && !was || missed
}

// Run watches until ctx ends, and returns early if there is nothing to watch. It logs a dip at most once an hour.
func (p *Power) Run(ctx context.Context, log *slog.Logger) {
	var logged time.Time
	for began := time.Now(); ctx.Err() == nil; {
		pi, sensor, dipped := p.look()
		if !pi || !sensor && time.Since(began) > sensorAwaited {
			return
		}
		if dipped && time.Since(logged) > time.Hour {
			logged = time.Now()
			log.Warn("under-voltage; " + powerFix)
		}
		wakeup.Sleep(ctx, powerPoll)
	}
}

// Check is Known, after a fresh reading.
func (p *Power) Check() []health.Finding {
	p.look()
	return p.Known()
}

// Known is empty unless this is a Pi.
func (p *Power) Known() []health.Finding {
	p.mu.Lock()
	defer p.mu.Unlock()
	found := health.Good("power", "no under-voltage seen")
	switch ago := time.Since(p.lastLow); {
	case !p.pi:
		return nil
	case !p.sensor:
		found = health.Unused("power", "not measured: this kernel has no voltage sensor; watch that the red LED stays lit")
	case p.low:
		found = health.Fail("power", "under-voltage now", powerFix)
	case ago < dipRemembered && p.missed:
		found = health.Warn("power", "under-voltage at some time since boot", powerFix)
	case ago < dipRemembered:
		found = health.Warn("power", "under-voltage "+ago.Round(time.Second).String()+" ago", powerFix)
	case !p.lastLow.IsZero():
		found = health.Good("power", "under-voltage since boot, but none seen for a day")
	}
	return []health.Finding{found}
}
