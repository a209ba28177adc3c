package slot

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

const configFile = "config.txt"

// What a slot adds to the kernel's command line, for image/initramfs/init.
const (
	slotWord   = "comstar.slot="
	systemWord = "comstar.system="
	trialWord  = "comstar.trial="
)

// A Boot is how the running system was started.
type Boot struct {
	Slot   Slot
	System string // its SHA-256, which is empty for the flashed one
	Trial  bool
}

// ParseBoot reads the kernel's command line.
func ParseBoot(cmdline string) (b Boot) {
	for word := range strings.FieldsSeq(cmdline) {
		if name, found := strings.CutPrefix(word, slotWord); found {
			b.Slot = Slot(name)
		}
		if sum, found := strings.CutPrefix(word, systemWord); found {
			b.System = sum
		}
		b.Trial = b.Trial || strings.HasPrefix(word, trialWord)
	}
	return b
}

// prefixLine finds the last line of config.txt that names a slot, even as a comment. Its start is -1 if there is none.
func prefixLine(config []byte) (start int, line string) {
	found := regexp.MustCompile(`(?m)^#?os_prefix=[ab]/`).FindAllIndex(config, -1)
	if found == nil {
		return -1, ""
	}
	last := found[len(found)-1]
	return last[0], string(config[last[0]:last[1]])
}

// Chosen is the slot that config.txt names.
func Chosen(drive string) (Slot, error) {
	config, err := os.ReadFile(filepath.Join(drive, configFile))
	_, line := prefixLine(config)
	name, found := strings.CutPrefix(line, "os_prefix=")
	if !found {
		return Flashed, err
	}
	return Slot(name[:1]), nil
}

// Choose makes the firmware start a slot from now on. FAT has no journal, so this
// changes a few bytes in place, and a power cut leaves either choice whole.
func Choose(drive string, slot Slot) error {
	config, err := os.ReadFile(filepath.Join(drive, configFile))
	if err != nil {
		return err
	}
	at, line := prefixLine(config)
	change := fmt.Sprintf("os_prefix=%s/", slot)
	switch {
	case at < 0:
		at, change = len(config), "\n[all]\n"+change+"\n"
	case line[0] == '#':
		change = "\n" + change
	}
	return patchConfig(drive, at, change)
}

func patchConfig(drive string, at int, text string) error {
	file, err := os.OpenFile(filepath.Join(drive, configFile), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteAt([]byte(text), int64(at))
	return errors.Join(err, file.Sync(), file.Close())
}

// Try makes a slot what a restart with the argument "0 tryboot" starts, once.
// Unless it has been kept within limit, its initramfs restarts the machine.
func Try(drive string, slot Slot, limit time.Duration) error {
	const trialFile = "trial.txt"
	line, err := os.ReadFile(filepath.Join(drive, string(slot), cmdlineFile))
	if err != nil {
		return err
	}
	trial := fmt.Sprintf("%s %s%.0f\n", strings.TrimSpace(string(line)), trialWord, limit.Seconds())
	if err := put(filepath.Join(drive, string(slot), trialFile), strings.NewReader(trial)); err != nil {
		return err
	}
	config, err := os.ReadFile(filepath.Join(drive, configFile))
	if err != nil {
		return err
	}
	// Firmware that knows the last setting arms the watchdog, in case the kernel hangs before its initramfs.
	tryboot := fmt.Sprintf("%s\n[all]\nos_prefix=%s/\ncmdline=%s\nkernel_watchdog_timeout=120\n", config, slot, trialFile)
	return put(filepath.Join(drive, "tryboot.txt"), strings.NewReader(tryboot))
}

// Adopt installs and chooses a system at once, for a card in a computer.
// It also adds the lines that end the system's config.txt, which a card of the first release lacks.
func (s System) Adopt(drive string) error {
	chosen, err := Chosen(drive)
	if err != nil {
		return err
	}
	slot := Spare(chosen, chosen)
	if err := s.Install(drive, slot); err != nil {
		return err
	}
	shipped, err := fs.ReadFile(s.files, configFile)
	if err != nil {
		return err
	}
	config, err := os.ReadFile(filepath.Join(drive, configFile))
	if err != nil {
		return err
	}
	sections := strings.Split(string(shipped), "[all]\n")
	lacking := slices.DeleteFunc(strings.SplitAfter(sections[len(sections)-1], "\n"), func(line string) bool {
		return strings.Contains(string(config), strings.TrimSpace(line))
	})
	if len(lacking) > 0 {
		if err := patchConfig(drive, len(config), "\n[all]\n"+strings.Join(lacking, "")); err != nil {
			return err
		}
	}
	return Choose(drive, slot)
}
