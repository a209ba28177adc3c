//go:build unix

package appliance

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mdlayher/wifi"

	"comstar/internal/protocol/card"
)

// A network is the Wi-Fi network to join, and what has been seen of it.
type network struct {
	card.WiFi
	wpa2, wpa3 bool               // what its routers offered when last heard
	scanned    func() []*wifi.BSS // stands in for lastScan
}

func networked() bool {
	addresses, _ := net.InterfaceAddrs()
	return slices.ContainsFunc(addresses, func(address net.Addr) bool {
		network, ok := address.(*net.IPNet)
		return ok && network.IP.IsGlobalUnicast()
	})
}

// lastScan asks the kernel what iwd's scans found, since iwd does not tell WPA2 from WPA3.
func lastScan() (routers []*wifi.BSS) {
	client, err := wifi.New()
	if err != nil {
		return nil
	}
	defer client.Close()
	_ = client.SetDeadline(time.Now().Add(lookPause))
	radios, _ := client.Interfaces()
	for _, radio := range radios {
		found, _ := client.AccessPoints(radio)
		routers = append(routers, found...)
	}
	return routers
}

func (n *network) noteOffers() {
	scanned := n.scanned
	if scanned == nil {
		scanned = lastScan
	}
	var offers []wifi.RSNAKM
	for _, router := range scanned() {
		if router.SSID == n.Name {
			offers = append(offers, router.RSN.AKMs...)
		}
	}
	if len(offers) > 0 {
		n.wpa2 = slices.Contains(offers, wifi.RSNAkmPSK) || slices.Contains(offers, wifi.RSNAkmPSKSHA256)
		n.wpa3 = slices.Contains(offers, wifi.RSNAkmSAE) || slices.Contains(offers, wifi.RSNAkmFTSAE)
	}
}

// askIwd returns the radio's state, which is empty with no radio, and the kinds of network in range that have the name.
func (a *appliance) askIwd(ctx context.Context) (state string, kinds []string, answered bool) {
	type text struct{ Data string }
	var objects struct {
		Data []map[string]struct {
			Station *struct{ State text }     `json:"net.connman.iwd.Station"`
			Network struct{ Name, Type text } `json:"net.connman.iwd.Network"`
		}
	}
	out, err := a.command(ctx, "busctl", "--json=short", "--auto-start=no", "call", "net.connman.iwd", "/",
		"org.freedesktop.DBus.ObjectManager", "GetManagedObjects")
	if err != nil || json.Unmarshal(out, &objects) != nil || len(objects.Data) == 0 {
		return "", nil, false
	}
	for _, object := range objects.Data[0] {
		if object.Station != nil {
			state = object.Station.State.Data
		}
		if object.Network.Name.Data == a.wifi.Name {
			kinds = append(kinds, object.Network.Type.Data)
		}
	}
	return state, kinds, true
}

func (a *appliance) whyNoNetwork(ctx context.Context) string {
	w := &a.wifi
	if w.Name == "" {
		return "No network. Plug in a cable, or give the Wi-Fi name and password in " + card.FileName + "."
	}
	state, kinds, answered := a.askIwd(ctx)
	w.noteOffers()
	why := "No network. The Wi-Fi network %q is in range but not joined yet."
	switch {
	case !answered:
		return "No network. Wi-Fi has not started."
	case state == "":
		return a.whyNoRadio(ctx)
	case state == "connected":
		why = "No network. The Wi-Fi network %q is joined, but its router has given no address."
	case kinds == nil && w.Hidden:
		why = "The Wi-Fi network %q was not found. Check its name and the country in " + card.FileName + ", and that it is in range."
	case kinds == nil:
		why = "The Wi-Fi network %q was not found. Check its name and the country in " + card.FileName + ", and that it is in range. " +
			"If it is hidden, set hidden: true."
	case !slices.Contains(kinds, "psk") && !slices.Contains(kinds, "open"):
		why = "The Wi-Fi network %q is an enterprise or WEP network, which cannot be joined. Use one with a WPA2 password, or a cable."
	case w.Open && !slices.Contains(kinds, "open"):
		why = "The Wi-Fi network %q needs a password. Type it in " + card.FileName + ", and remove open: true."
	case !w.Open && !slices.Contains(kinds, "psk"):
		why = "The Wi-Fi network %q has no password. If that is right, set open: true in " + card.FileName + "."
	case w.wpa3 && !w.wpa2 && !a.speaksWPA3():
		why = "The Wi-Fi network %q takes only WPA3, which this terminal cannot use. Set its router to WPA2/WPA3, or plug in a cable."
	case a.passwordRefused(ctx):
		why = "Wrong Wi-Fi password for %q, it seems. Type it again in " + card.FileName + "."
	}
	return fmt.Sprintf(why, w.Name)
}

// The failures that a wrong password gives: 802.11's reasons 2 and 15 under WPA2, and its statuses 1 and 15 under WPA3.
// Usually it is the router that gives up. It says the same to a terminal that had joined, for other causes.
var (
	wpa2Refusal = regexp.MustCompile(`4-Way handshake failed|connect-failed, reason: (2|15)\b|` +
		`disconnect-info, reason: (2|15)\n.*old: connecting`)
	wpa3Refusal = regexp.MustCompile(`connect-failed, status: (1|15)\b`)
)

// passwordRefused reads iwd's log since its start or its last success: its D-Bus API gives no reason for a failure.
func (a *appliance) passwordRefused(ctx context.Context) bool {
	out, _ := a.command(ctx, "journalctl", "--boot", "--unit=iwd", "--lines=60", "--output=cat")
	log := string(out)
	log = log[max(0, strings.LastIndex(log, "new: connected"), strings.LastIndex(log, "Wireless daemon version")):]
	return wpa2Refusal.MatchString(log) || a.wifi.wpa3 && a.speaksWPA3() && wpa3Refusal.MatchString(log)
}
