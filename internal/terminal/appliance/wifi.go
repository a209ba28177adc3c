//go:build unix

package appliance

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"comstar/internal/platform/datadir"
	"comstar/internal/protocol/card"
)

const iwdRunConfig = runDir + "/iwd/main.conf"

// iwdProfile follows iwd.network(5).
func iwdProfile(w card.WiFi) (name, text string) {
	name = w.Name
	if !regexp.MustCompile(`^[A-Za-z0-9 _-]+$`).MatchString(name) {
		name = "=" + hex.EncodeToString([]byte(name))
	}
	text = fmt.Sprintf("[Settings]\nHidden=%t\n", w.Hidden)
	switch {
	case w.Open:
		return name + ".open", text
	case w.RawKey():
		// iwd passes over a router that offers WPA3 unless there is a passphrase, even when it will use the key.
		return name + ".psk", text + "[Security]\nPreSharedKey=" + strings.ToLower(w.Password) + "\nPassphrase=never-used\n"
	}
	escaped := strings.NewReplacer(`\`, `\\`, " ", `\s`, "\t", `\t`).Replace(w.Password)
	return name + ".psk", text + "[Security]\nPassphrase=" + escaped + "\n"
}

// storeWiFi leaves iwd knowing this network and no other.
func (a *appliance) storeWiFi(w card.WiFi) error {
	dir := a.path(iwdDir)
	name, text := iwdProfile(w)
	if w.Name != "" {
		if err := datadir.Replace(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if kind := filepath.Ext(entry.Name()); entry.Name() != name && (kind == ".psk" || kind == ".open") {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

// forgetWPA3Demand undoes what iwd stores when a mixed router tells its clients to use only WPA3 from then on.
// A radio that cannot would otherwise never join again.
func (a *appliance) forgetWPA3Demand() {
	name, _ := iwdProfile(a.wifi.WiFi)
	profile, _ := os.ReadFile(filepath.Join(a.path(iwdDir), name))
	if !strings.Contains(string(profile), "\nTransitionDisable=") || a.speaksWPA3() {
		return
	}
	if err := a.storeWiFi(a.wifi.WiFi); err != nil {
		a.log.Warn("the Wi-Fi network may not be joined again", "why", err)
	}
}

var saeDisable = regexp.MustCompile(`(?m)^SaeDisable=(.*)$`)

// configureIwd writes the copy of the image's main.conf that iwd prefers.
func (a *appliance) configureIwd(w card.WiFi) error {
	raw, err := os.ReadFile(a.path(iwdConfig))
	if err != nil {
		return err
	}
	config := string(raw)
	if w.Country != "" {
		config = strings.Replace(config, "[General]\n", "[General]\nCountry="+w.Country+"\n", 1)
	}
	if w.RawKey() { // WPA3 needs the password itself
		config = saeDisable.ReplaceAllString(config, "SaeDisable=*")
	}
	if err := os.MkdirAll(filepath.Dir(a.path(iwdRunConfig)), 0o755); err != nil {
		return err
	}
	return datadir.Replace(a.path(iwdRunConfig), []byte(config), 0o644)
}

// speaksWPA3 reports whether there is a radio on which iwd may use it.
func (a *appliance) speaksWPA3() bool {
	config, _ := os.ReadFile(a.path(iwdRunConfig))
	disabled := saeDisable.FindSubmatch(config)
	links, _ := filepath.Glob(a.path("/sys/class/ieee80211/*/device/driver"))
	return disabled == nil || slices.ContainsFunc(links, func(link string) bool {
		driver, _ := os.Readlink(link)
		matched, _ := filepath.Match(string(disabled[1]), filepath.Base(driver))
		return !matched
	})
}
