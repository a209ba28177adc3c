//go:build unix

package appliance

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"comstar/bridge"
	"comstar/internal/platform/datadir"
	"comstar/internal/platform/jsonfile"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/card"
)

const storedFormat = 1

// stored are the last good settings.
type stored struct {
	jsonfile.Format
	Settings card.Settings `json:"settings"`
	// Erasing is the SHA-256 that the card's file will have once its secrets are
	// erased, while that is under way. Half a password is thus never taken for a new one.
	Erasing []byte `json:"erasing,omitempty"`
	// Rewriting and Wiping are the two steps of taking Imager's settings, each while it is under way.
	Rewriting *rewrite `json:"rewriting,omitempty"`
	Wiping    []string `json:"wiping,omitempty"`
	// Restarted is the hat.txt for which the terminal restarted, until a boot finds it on the card.
	Restarted *string `json:"restarted,omitempty"`
}

// boot fails only if the stored settings are newer, or the bridge cannot be given any. All else is a mistake to show.
func (a *appliance) boot(ctx context.Context) error {
	if err := os.MkdirAll(a.path(runDir), 0o755); err != nil {
		return err
	}
	var state stored
	if err := jsonfile.Load(a.path(storedFile), storedFormat, &state); errors.Is(err, jsonfile.ErrNewer) {
		return err
	} else if err != nil { // the image has no shell to fix it from
		a.complain("The stored settings are lost",
			fmt.Errorf("%s cannot be read, so %s must hold them all, the Wi-Fi password too", storedFile, card.FileName))
		state = stored{}
	}
	state.Version = storedFormat
	s := a.takeSettings(ctx, &state)
	a.wifi.WiFi = s.WiFi
	a.complain("Wi-Fi is not set up", a.storeWiFi(s.WiFi))
	a.complain("The Wi-Fi country is not set", a.configureIwd(s.WiFi))
	a.complain("The firmware on the boot drive is not used", a.offerFirmware(ctx))
	a.complain("The HAT is not set up", a.chooseHAT(ctx, &state))
	_, err := a.command(ctx, "busybox", "hostname", cmp.Or(s.Hostname, "comstar"))
	a.complain("The host name is not set", err)
	a.complain("SSH is not set up", a.allowSSH(s.SSHKey))
	if err := a.checkBridge(storedFile, s); err != nil {
		a.complain("The stored bridge settings are not used", err)
		s.Bridge = ""
	}
	return datadir.Replace(a.path(bridgeConfig), s.BridgeFile(a.path(noticeFile)), 0o644)
}

func (a *appliance) complain(what string, err error) {
	if err != nil {
		a.log.Warn(what, "why", err)
		a.mistakes = append(a.mistakes, what+": "+err.Error())
	}
}

func (a *appliance) checkBridge(name string, s card.Settings) error {
	return bridge.CheckConfig(name, s.BridgeFile(a.path(noticeFile)))
}

// takeSettings returns what this boot runs with.
func (a *appliance) takeSettings(ctx context.Context, state *stored) card.Settings {
	if state.Rewriting != nil { // the power went while a file grew, so its length and its blocks may disagree
		a.repairBootDrive(ctx)
	}
	if err := a.finishRewrite(ctx, state); err != nil {
		a.complain("The settings stay as they were", err)
		return state.Settings
	}
	file, err := a.takeCard(ctx, state)
	a.complain("The settings on the card", err)
	s, err := a.takeImager(ctx, state, file)
	a.complain("Imager's settings", err)
	return s
}

// takeCard moves the card's settings into state, and erases its secrets once they are on disk.
// It returns the file as it then is, or nil if that did not all succeed.
func (a *appliance) takeCard(ctx context.Context, state *stored) ([]byte, error) {
	var name string
	var raw []byte
	if err := a.withCard(ctx, "ro", func(dir string) (err error) {
		name = filepath.Base(card.Find(dir))
		a.mistakes = append(a.mistakes, card.Shadowed(dir)...)
		raw, err = yamlfile.Read(filepath.Join(dir, name))
		return err
	}); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no %s; `comstar card` writes one", card.FileName)
	} else if err != nil {
		return nil, err
	}
	erased := card.Erase(raw)
	sum := sha256.Sum256(erased)
	source := raw
	if bytes.Equal(state.Erasing, sum[:]) {
		source = erased
	}
	s, ok := a.read(name, source, state.Settings)
	if !ok {
		return nil, nil
	}
	state.Settings = s
	if s.Ticket != "" {
		if err := datadir.Replace(a.path(ticketFile), []byte(s.Ticket), 0o600); err != nil {
			return nil, fmt.Errorf("store the ticket: %w", err)
		}
	}
	var err error
	if !bytes.Equal(raw, erased) {
		state.Erasing = sum[:]
		if err := jsonfile.Save(a.path(storedFile), state); err != nil {
			return nil, err
		}
		if err = a.withCard(ctx, "rw", func(dir string) error { return overwrite(filepath.Join(dir, name), erased) }); err != nil {
			err = fmt.Errorf("the secrets are stored, but still in %s: %w", name, err)
		}
	}
	state.Erasing = nil
	if err := errors.Join(err, jsonfile.Save(a.path(storedFile), state)); err != nil {
		return nil, err
	}
	return erased, nil
}

// read fills in from last what the file leaves out or the bridge would refuse.
func (a *appliance) read(name string, raw []byte, last card.Settings) (s card.Settings, ok bool) {
	var report yamlfile.Report
	s = card.Parse(name, raw, &report)
	if w := &s.WiFi; report.Err() == nil && w.Name != "" && w.Password == "" && !w.Open {
		w.Password = last.WiFi.Password
		if w.Name != last.WiFi.Name || w.Password == "" {
			w.At.Errorf("password", "type the password of %q, or `open: true` if it has none", w.Name)
		}
	}
	if err := report.Err(); err != nil {
		a.complain("A mistake, so the settings stay as they were", err)
		return s, false
	}
	a.mistakes = append(a.mistakes, report.Warnings...)
	if err := a.checkBridge(name, s); err != nil {
		a.complain("A mistake, so the bridge's settings stay as they were", err)
		s.Bridge = last.Bridge
	}
	return s, true
}

// allowSSH writes the file without which comstar-ssh.service does not start.
func (a *appliance) allowSSH(key string) error {
	path := a.path(authorizedKeys)
	if key == "" {
		return os.RemoveAll(path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return datadir.Replace(path, []byte(key+"\n"), 0o600)
}
