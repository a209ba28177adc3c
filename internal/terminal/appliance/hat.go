//go:build unix

package appliance

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"comstar/internal/platform/jsonfile"
	"comstar/internal/platform/yamlfile"
)

// hatFile is included by config.txt, which the Pi's firmware reads before Linux starts.
const hatFile = "hat.txt"

// chooseHAT makes hat.txt name the HAT's overlay, and restarts if that changed it. So that there can be no loop,
// it restarts only once the file has been read back and the restart recorded, and never twice for one change.
func (a *appliance) chooseHAT(ctx context.Context, state *stored) error {
	want := ""
	if state.Settings.HAT != "" {
		want = "dtoverlay=" + state.Settings.HAT + "\n"
	}
	inPlace, err := a.hatFileSays(ctx, want)
	if err != nil || inPlace && state.Restarted == nil {
		return err
	}
	if inPlace {
		state.Restarted = nil
		return jsonfile.Save(a.path(storedFile), state)
	}
	if err := a.withCard(ctx, "rw", func(dir string) error { return overwrite(filepath.Join(dir, hatFile), []byte(want)) }); err != nil {
		return fmt.Errorf("%s cannot be written, so check the boot drive on a computer: %w", hatFile, err)
	}
	inPlace, err = a.hatFileSays(ctx, want)
	if err != nil {
		return err
	}
	if !inPlace || state.Restarted != nil && *state.Restarted == want {
		return fmt.Errorf("the boot drive does not keep what is written to %s; the card may be worn out, so flash another", hatFile)
	}
	state.Restarted = &want
	if err := jsonfile.Save(a.path(storedFile), state); err != nil {
		return fmt.Errorf("switch the terminal off and on: %w", err)
	}
	a.log.Info("restarting, since the HAT changed", "hat", state.Settings.HAT)
	_, err = a.command(ctx, "systemctl", "--no-block", "reboot")
	return err
}

// hatFileSays passes over comments, and takes a missing file for an empty one.
func (a *appliance) hatFileSays(ctx context.Context, want string) (bool, error) {
	var says string
	err := a.withCard(ctx, "ro", func(dir string) error {
		raw, err := yamlfile.Read(filepath.Join(dir, hatFile))
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		for line := range strings.Lines(string(raw)) {
			line = strings.TrimSpace(line)
			if line != "" && line[0] != '#' {
				says += line + "\n"
			}
		}
		return err
	})
	return says == want, err
}
