//go:build unix

package appliance

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/mdlayher/wifi"
)

const (
	home     = "wifi:\n  name: Home\n  password: correct horse\n"
	homeKey  = "wifi:\n  name: Home\n  password: 0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef\n"
	homeOpen = "wifi:\n  name: Home\n  open: true\n"
)

func withRadio(t *testing.T, driver, settings string) *machine {
	m := newMachine(t)
	device := m.path("/sys/class/ieee80211/phy0/device")
	if err := errors.Join(os.MkdirAll(device, 0o700), os.Symlink("../drivers/"+driver, device+"/driver")); err != nil {
		t.Fatal(err)
	}
	m.put(onCard, settings)
	m.start("")
	return m
}

func TestSaysWhyThereIsNoNetwork(t *testing.T) {
	const objects = `{"type":"a{oa{sa{sv}}}","data":[{"/net/connman/iwd/0/3":{"net.connman.iwd.Station":{"State":{"type":"s","data":%q}}},
		"/net/connman/iwd/0/3/1_psk":{"net.connman.iwd.Network":{"Name":{"type":"s","data":%q},"Type":{"type":"s","data":%q}}}}]}`
	const (
		pi, stick, away = "brcmfmac", "rtl8xxxu", "disconnected"
		refused         = "4-Way handshake failed for ifindex: 3, reason: 15\n"
		sentAway        = "event: disconnect-info, reason: 15\nevent: state, old: %s, new: disconnected\n"
		status1         = "event: connect-failed, status: 1\n"
		ownFile         = "Direct firmware load for brcm/brcmfmac43430b0-sdio.raspberrypi,model-zero-2-w.bin failed with error -2\n"
		commonFile      = "brcmfmac mmc1:0001:1: Direct firmware load for brcm/brcmfmac43430b0-sdio.bin failed with error -2\n"
	)
	wpa2, wpa3 := []wifi.RSNAKM{wifi.RSNAkmPSK}, []wifi.RSNAKM{wifi.RSNAkmSAE}
	mixed := []wifi.RSNAKM{wifi.RSNAkmPSK, wifi.RSNAkmSAE}
	for _, c := range []struct {
		driver, settings, state, seen, kind string
		offers                              []wifi.RSNAKM
		log, want                           string
	}{
		{pi, home, "", "", "", nil, ownFile, "No Wi-Fi adapter"},
		{pi, home, "", "", "", nil, ownFile + commonFile, "needs the file brcmfmac43430b0-sdio.bin,"},
		{pi, home, away, "Other", "psk", nil, "", "If it is hidden"},
		{pi, home, away, "Home", "8021x", nil, "", "enterprise"},
		{pi, home, away, "Home", "open", nil, "", "has no password"},
		{pi, homeOpen, away, "Home", "psk", wpa2, "", "needs a password"},
		{pi, home, away, "Home", "psk", wpa2, refused, "Wrong Wi-Fi password"},
		{pi, home, away, "Home", "psk", wpa2, fmt.Sprintf(sentAway, "connecting (auto)"), "Wrong Wi-Fi password"},
		{pi, home, away, "Home", "psk", wpa2, fmt.Sprintf(sentAway, "connected"), "not joined yet"},
		{pi, home, away, "Home", "psk", wpa2, refused + "Wireless daemon version 3.8\n", "not joined yet"},
		{pi, home, "connecting", "Home", "psk", wpa2, refused + "event: state, old: connecting, new: connected\n", "not joined yet"},
		{pi, home, "connected", "Home", "psk", wpa2, "", "no address"},
		{pi, home, away, "Home", "psk", wpa3, "", "only WPA3"},
		{pi, home, away, "Home", "psk", mixed, status1, "not joined yet"},
		{stick, home, away, "Home", "psk", wpa3, "", "not joined yet"},
		{stick, homeKey, away, "Home", "psk", wpa3, "", "only WPA3"},
		{stick, home, away, "Home", "psk", mixed, status1, "Wrong Wi-Fi password"},
		{stick, home, away, "Home", "psk", wpa2, status1, "not joined yet"},
	} {
		m := withRadio(t, c.driver, c.settings)
		m.objects, m.journal = fmt.Sprintf(objects, c.state, c.seen, c.kind), c.log
		m.routers = []*wifi.BSS{{SSID: c.seen, RSN: wifi.RSNInfo{AKMs: c.offers}}, {SSID: "Next door", RSN: wifi.RSNInfo{AKMs: mixed}}}
		if got := m.whyNoNetwork(t.Context()); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestOnlyARadioWithWPA3KeepsARoutersDemandForIt(t *testing.T) {
	for driver, want := range map[string]bool{"brcmfmac": false, "rtl8xxxu": true} {
		m := withRadio(t, driver, home)
		const profile = iwdDir + "/Home.psk"
		m.put(profile, strings.Replace(m.get(profile), "\n", "\nTransitionDisable=true\n", 1))
		m.forgetWPA3Demand()
		m.holds(profile, "Passphrase=correct")
		if strings.Contains(m.get(profile), "TransitionDisable") != want {
			t.Errorf("with %s, the profile is %q", driver, m.get(profile))
		}
	}
}

func TestFirmwareOnTheBootDriveIsBounded(t *testing.T) {
	m := withRadio(t, "brcmfmac", home)
	if m.get(firmwarePath) != "" {
		t.Error("the kernel is pointed at firmware that is not there")
	}
	if err := os.MkdirAll(m.path("/card/firmware/brcm"), 0o700); err != nil {
		t.Fatal(err)
	}
	m.put("/card/firmware/brcm/brcmfmac1.txt", "a")
	m.put("/card/firmware/brcmfmac1.bin", strings.Repeat("b", maxFirmwareBytes-1))
	for i := range maxFirmwareEntries - 3 {
		m.put(fmt.Sprint("/card/firmware/", i), "")
	}
	m.start("")
	m.holds(firmwarePath, firmwareCopy)
	m.holds(firmwareCopy+"/brcm/brcmfmac1.txt", "a")
	m.holds(firmwareCopy+"/brcm/brcmfmac1.bin", "b")

	m.put("/card/firmware/0", "c")
	m.start("holds over 64 files or 4 MiB")
	m.put("/card/firmware/0", "")
	m.put("/card/firmware/more", "")
	m.start("holds over 64 files or 4 MiB")
	if m.get(firmwareCopy+"/brcm/brcmfmac1.txt") != "" {
		t.Error("part of what was refused stays in memory")
	}
}
