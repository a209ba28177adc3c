package ctl

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"comstar/internal/platform/cli"
	"comstar/internal/platform/datadir"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/card"
	"comstar/internal/protocol/slot"
	"comstar/tunnel"
)

// A Card is what to write onto a flashed card. Dir is its boot partition, and SSHKey and System name files.
type Card struct {
	Dir, Ticket, WiFi, Country, TimeZone, Hostname, SSHKey string
	Hidden                                                 bool
	HAT, System                                            string
}

// Write adds the settings to the card's comstar.yaml. It asks for the Wi-Fi password if it needs one.
func (c Card) Write(env *cli.Env) error {
	if _, err := tunnel.ParseTicket(c.Ticket); c.Ticket != "" && err != nil {
		return err
	}
	if info, err := os.Stat(c.Dir); err != nil || !info.IsDir() {
		return errors.New("the first argument is not a folder; " +
			"put the flashed card in again, and name its partition COMSTAR, such as E: or /Volumes/COMSTAR")
	}
	if c.System != "" {
		if err := c.adoptSystem(env); err != nil || c == (Card{Dir: c.Dir, System: c.System}) {
			return err
		}
	}
	return c.writeSettings(env)
}

func (c Card) adoptSystem(env *cli.Env) error {
	file, err := openUpdate(c.System)
	if err != nil {
		return err
	}
	defer file.Close()
	system, err := slot.Open(file, file.Size, file.SHA256)
	if err == nil {
		err = system.Adopt(c.Dir)
	}
	if err != nil {
		return fmt.Errorf("put %s on the boot drive %s: %w", c.System, c.Dir, err)
	}
	env.Hintf("The card will start the system that `comstar update` has staged on it, or if that is not %s, the one it was flashed with.\n"+
		"Eject the card, put it in the terminal and power on.", filepath.Base(c.System))
	return nil
}

func (c Card) writeSettings(env *cli.Env) error {
	path := card.Find(c.Dir)
	existing, err := yamlfile.Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	settings, err := c.settings(env)
	if err != nil {
		return err
	}
	file, warnings, err := card.Render(existing, settings)
	if err != nil {
		env.Hintf("%s", err)
		return fmt.Errorf("%s is left as it was; fix the flag or that line", path)
	}
	if _, err := os.Stat(filepath.Join(c.Dir, "config.txt")); err != nil {
		warnings = append(warnings, c.Dir+" has no config.txt, so it does not look like a card's boot partition; "+
			"copy the file to the partition named COMSTAR")
	}
	if err := datadir.Replace(path, file, 0o600); err != nil {
		return err
	}
	warn(env, append(warnings, card.Shadowed(c.Dir)...))
	env.Hintf("Wrote %s. Eject the card, put it in the terminal and power on.", path)
	return nil
}

func (c Card) settings(env *cli.Env) (s card.Settings, err error) {
	s = card.Settings{
		Ticket: strings.Join(strings.Fields(c.Ticket), ""), TimeZone: c.TimeZone, Hostname: c.Hostname,
		WiFi: card.WiFi{Name: c.WiFi, Country: c.Country, Hidden: c.Hidden}, HAT: c.HAT,
	}
	if c.SSHKey != "" {
		key, err := yamlfile.Read(c.SSHKey)
		if err != nil {
			return s, fmt.Errorf("read --ssh-key: %w", err)
		}
		s.SSHKey = strings.TrimSpace(string(key))
		if s.SSHKey == "" || strings.Contains(s.SSHKey, "\n") {
			return s, fmt.Errorf("%s is not one public key; name the file that ends in .pub", c.SSHKey)
		}
	}
	if c.WiFi != "" {
		s.WiFi.Password, err = wifiPassword(env)
		s.WiFi.Open = s.WiFi.Password == ""
		if s.WiFi.Open && err == nil {
			env.Hintf("With no password, the network is taken to be open.")
		}
	}
	return s, err
}

func wifiPassword(env *cli.Env) (string, error) {
	if password, set := os.LookupEnv("COMSTAR_WIFI_PASSWORD"); set {
		return password, nil
	}
	password, err := newAsker(env).ask("the Wi-Fi password")
	if errors.Is(err, errNoAnswer) {
		return "", errors.New("no Wi-Fi password came on standard input; " +
			"give it there or in $COMSTAR_WIFI_PASSWORD, empty for an open network")
	}
	return password, err
}
