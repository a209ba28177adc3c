//go:build image

package image

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// loaded are the files that the firmware would start.
type loaded struct{ kernel, initramfs, cmdline string }

// firmware stands in for the Pi's, which QEMU does not run. It follows Raspberry Pi's manual of config.txt,
// for a board that none of the file's filters names.
func firmware(t *testing.T, drive string) loaded {
	settings, applies := map[string]string{"cmdline": "cmdline.txt"}, true
	for line := range strings.Lines(readFile(t, drive, "config.txt")) {
		line = strings.Replace(strings.TrimSpace(line), "initramfs ", "initramfs=", 1)
		if strings.HasPrefix(line, "[") {
			applies = line == "[all]"
		} else if key, value, found := strings.Cut(line, "="); found && applies {
			settings[key] = strings.TrimSuffix(value, " followkernel")
		}
	}
	folder := filepath.Join(drive, settings["os_prefix"])
	for _, needed := range []string{settings["kernel"], "bcm2837-rpi-3-b.dtb"} {
		if _, err := os.Stat(filepath.Join(folder, needed)); err != nil {
			folder = drive
		}
	}
	return loaded{
		filepath.Join(folder, settings["kernel"]), filepath.Join(folder, settings["initramfs"]), readFile(t, folder, settings["cmdline"]),
	}
}

// askedForTryboot reads the argument of the restart, which TestRaspi3b follows to the firmware's mailbox.
func (m *machine) askedForTryboot() bool {
	return m.said("Restarting system with command '0 tryboot'")
}
