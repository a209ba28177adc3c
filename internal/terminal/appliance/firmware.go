//go:build unix

package appliance

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	firmwareFolder = "firmware" // on the boot drive
	firmwareCopy   = runDir + "/firmware"
	firmwarePath   = "/sys/module/firmware_class/parameters/path"
)

// The copy stays in memory, since a driver asks again when its chip resets.
const (
	maxFirmwareBytes   = 4 << 20
	maxFirmwareEntries = 64
)

// offerFirmware has the kernel look among the boot drive's firmware files before the image's.
func (a *appliance) offerFirmware(ctx context.Context) error {
	to := a.path(firmwareCopy)
	if err := os.RemoveAll(to); err != nil {
		return err
	}
	return a.withCard(ctx, "ro", func(dir string) error {
		from := filepath.Join(dir, firmwareFolder)
		if _, err := os.Stat(from); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err := copyFirmware(os.DirFS(from), to); err != nil {
			return errors.Join(err, os.RemoveAll(to))
		}
		return os.WriteFile(a.path(firmwarePath), []byte(firmwareCopy), 0o644)
	})
}

// copyFirmware spares people the folder brcm, in which the Pi's Wi-Fi driver looks.
func copyFirmware(from fs.FS, to string) error {
	var entries, size int64
	return fs.WalkDir(from, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		entries++
		if !entry.IsDir() {
			size += info.Size()
		}
		if entries > maxFirmwareEntries || size > maxFirmwareBytes {
			return fmt.Errorf("the folder %s holds over %d files or %d MiB; keep only those that this board needs",
				firmwareFolder, maxFirmwareEntries, maxFirmwareBytes>>20)
		}
		if entry.IsDir() {
			return nil
		}
		data, err := fs.ReadFile(from, name)
		if err != nil {
			return err
		}
		if strings.HasPrefix(name, "brcmfmac") {
			name = "brcm/" + name
		}
		path := filepath.Join(to, name)
		return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644))
	})
}

// missingFirmware matches a file that the driver cannot do without. It first tries one with the board's name, which has more dots.
var missingFirmware = regexp.MustCompile(`(?:failed to load|firmware load for) brcm/(brcmfmac[\w-]+)\.(bin|txt) `)

func (a *appliance) whyNoRadio(ctx context.Context) string {
	log, _ := a.command(ctx, "dmesg")
	missing := missingFirmware.FindSubmatch(log)
	if missing == nil {
		return "No network. No Wi-Fi adapter was found; plug in a cable."
	}
	return fmt.Sprintf("No network. This board's Wi-Fi needs the file %[1]s.%[2]s, which Debian does not have. "+
		"Copy %[1]s.* from Raspberry Pi OS into a folder named %[3]s on the card.", missing[1], missing[2], firmwareFolder)
}
