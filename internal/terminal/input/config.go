package input

import (
	"path/filepath"
	"strings"

	"comstar/internal/platform/yamlfile"
)

// Config is the input section of the configuration.
type Config struct {
	At          yamlfile.At
	Touch       string `yaml:"touch"` // Auto, Off or a device's path
	Keys        string `yaml:"keys"`  // the same
	TapToListen bool   `yaml:"tap_to_listen"`
	SwapXY      bool   `yaml:"swap_xy"`
	InvertX     bool   `yaml:"invert_x"`
	InvertY     bool   `yaml:"invert_y"`
	// The ranges are the device's readings at the panel's edges, before any swap. Left out, the device says.
	XRange []int32 `yaml:"x_range"`
	YRange []int32 `yaml:"y_range"`
}

// What Touch and Keys take besides a path.
const (
	Auto = "auto"
	Off  = "off"
)

// Defaults is the section when it is left out.
func Defaults() Config { return Config{Touch: Auto, Keys: Auto, TapToListen: true} }

// Check reports the mistakes in the section.
func (c *Config) Check() {
	c.Touch = c.checkDevice("touch", c.Touch)
	c.Keys = c.checkDevice("keys", c.Keys)
	c.checkRange("x_range", c.XRange)
	c.checkRange("y_range", c.YRange)
}

func (c *Config) checkDevice(key, given string) string {
	given = strings.TrimSpace(given)
	switch strings.ToLower(given) {
	case "", Auto, "on", "yes", "true":
		return Auto
	case Off, "no", "false":
		return Off
	}
	if !filepath.IsAbs(given) {
		c.At.Errorf(key, "%s takes auto, off or a device's whole path, such as /dev/input/event0", key)
	}
	return given
}

func (c *Config) checkRange(key string, ends []int32) {
	if ends != nil && (len(ends) != 2 || ends[0] == ends[1]) {
		c.At.Errorf(key, "%s takes the readings at the two edges, such as [200, 3900]", key)
	}
}

// place turns readings within these ranges into a point.
func (c *Config) place(x, y int32, xRange, yRange []int32) Point {
	p := Point{share(x, xRange), share(y, yRange)}
	if c.SwapXY {
		p.X, p.Y = p.Y, p.X
	}
	if c.InvertX {
		p.X = 1 - p.X
	}
	if c.InvertY {
		p.Y = 1 - p.Y
	}
	return p
}

func share(reading int32, ends []int32) float64 {
	from, to := float64(ends[0]), float64(ends[1])
	return min(max((float64(reading)-from)/(to-from), 0), 1)
}
