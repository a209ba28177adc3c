package display

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// The values of bl_power, which are also those of FBIOBLANK.
const powerOn, powerOff = 0, 4

// backlight is one folder of /sys/class/backlight.
type backlight struct {
	dir               string
	top               int
	found, foundPower int
	changed           bool
}

// findBacklight returns the first backlight in the class folder, or nil.
func findBacklight(class string) *backlight {
	entries, _ := os.ReadDir(class) // no folder, no backlight
	for _, entry := range entries {
		b := &backlight{dir: filepath.Join(class, entry.Name())}
		b.top, b.found, b.foundPower = b.read("max_brightness"), b.read("brightness"), b.read("bl_power")
		if b.top > 0 {
			return b
		}
	}
	return nil
}

// dims is false for a backlight that is only a switch.
func (b *backlight) dims() bool { return b.top > 1 }

// set turns the light off for 0 alone: anything more gets at least the lowest step.
func (b *backlight) set(light float64) error {
	if light == 0 {
		return b.apply(0, powerOff)
	}
	return b.apply(max(1, int(math.Round(light*float64(b.top)))), powerOn)
}

func (b *backlight) restore() error {
	if !b.changed {
		return nil
	}
	return b.apply(b.found, b.foundPower)
}

func (b *backlight) apply(level, power int) error {
	if err := b.write("brightness", level); err != nil {
		return err
	}
	b.changed = true
	// Often only brightness is writable, and 0 there is dark enough.
	err := b.write("bl_power", power)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}

// read gives 0 for a file that is missing or holds no number.
func (b *backlight) read(name string) int {
	text, _ := os.ReadFile(filepath.Join(b.dir, name))
	n, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return n
}

func (b *backlight) write(name string, value int) error {
	f, err := os.OpenFile(filepath.Join(b.dir, name), os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(strconv.Itoa(value))
	return errors.Join(err, f.Close())
}
