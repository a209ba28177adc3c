//go:build unix

package appliance

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"comstar/internal/platform/datadir"
	"comstar/internal/protocol/card"
)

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
	return name + ".psk", text + "[Security]\nPassphrase=" + strings.NewReplacer(`\`, `\\`, " ", `\s`, "\t", `\t`).Replace(w.Password) + "\n"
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

// setCountry has iwd ask for the regulatory domain. Its file is on the read-only root, so a copy is mounted over it.
func (a *appliance) setCountry(ctx context.Context, country string) error {
	if country == "" {
		return nil
	}
	config, err := os.ReadFile(a.path(iwdConfig))
	if err != nil || strings.Contains(string(config), "\nCountry=") {
		return err
	}
	before, after, _ := strings.Cut(string(config), "[General]\n")
	changed := a.path(runDir + "/iwd.conf")
	if err := datadir.Replace(changed, []byte(before+"[General]\nCountry="+country+"\n"+after), 0o644); err != nil {
		return err
	}
	_, err = a.command(ctx, "mount", "--bind", changed, a.path(iwdConfig))
	return err
}

func networked() bool {
	addresses, _ := net.InterfaceAddrs()
	return slices.ContainsFunc(addresses, func(address net.Addr) bool {
		network, ok := address.(*net.IPNet)
		return ok && network.IP.IsGlobalUnicast()
	})
}

// iwdObjects is busctl's JSON for GetManagedObjects.
type iwdObjects struct {
	Data []map[string]struct {
		Station *struct{ State struct{ Data string } } `json:"net.connman.iwd.Station"`
		Network struct{ Name struct{ Data string } }   `json:"net.connman.iwd.Network"`
	}
}

// whyNoNetwork asks iwd. Its D-Bus API gives no reason for a failure to connect, so that comes from its log.
func (a *appliance) whyNoNetwork(ctx context.Context) string {
	name := a.wifi.Name
	if name == "" {
		return "No network. Plug in a cable, or give the Wi-Fi name and password in " + card.FileName + "."
	}
	var objects iwdObjects
	out, err := a.command(ctx, "busctl", "--json=short", "--auto-start=no", "call", "net.connman.iwd", "/",
		"org.freedesktop.DBus.ObjectManager", "GetManagedObjects")
	if err != nil || json.Unmarshal(out, &objects) != nil || len(objects.Data) == 0 {
		return "No network. Wi-Fi has not started."
	}
	state, seen := "", false
	for _, object := range objects.Data[0] {
		if object.Station != nil {
			state = object.Station.State.Data
		}
		seen = seen || object.Network.Name.Data == name
	}
	switch {
	case state == "":
		return "No network. No Wi-Fi adapter was found; plug in a cable."
	case state == "connected":
		return fmt.Sprintf("No network. The Wi-Fi network %q is joined, but its router has given no address.", name)
	case !seen:
		return fmt.Sprintf("The Wi-Fi network %q was not found. Check its name and the country in %s, and that it is in range.",
			name, card.FileName)
	}
	log, _ := a.command(ctx, "journalctl", "--boot", "--unit=iwd", "--lines=60", "--output=cat")
	if passwordRefused(string(log)) {
		return fmt.Sprintf("Wrong Wi-Fi password for %q, it seems. Type it again in %s.", name, card.FileName)
	}
	return fmt.Sprintf("No network. The Wi-Fi network %q is in range but not joined yet.", name)
}

// passwordRefused looks for a failed key handshake (802.11 reasons 2 and 15) since the last success.
func passwordRefused(log string) bool {
	log = log[max(0, strings.LastIndex(log, "new: connected")):]
	return regexp.MustCompile(`4-Way handshake failed|connect-failed, reason: (2|15)\b`).MatchString(log)
}
