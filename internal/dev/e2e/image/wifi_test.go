//go:build image

package image

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/must"
)

// What a router offers, as hostapd's settings.
const (
	wpa2      = "wpa=2\nrsn_pairwise=CCMP\nwpa_key_mgmt=WPA-PSK\nwpa_passphrase=" + imagerPassword + "\n"
	wpaMixed  = wpa2 + "wpa_key_mgmt=WPA-PSK SAE\nieee80211w=1\n"
	wpa3      = wpa2 + "wpa_key_mgmt=SAE\nieee80211w=2\n"
	wpaHidden = "ignore_broadcast_ssid=1\n"
)

// How a terminal joined, as hostapd reports it.
const (
	byWPA2 = "AKMSuiteSelector=00-0f-ac-2"
	byWPA3 = "AKMSuiteSelector=00-0f-ac-8"
)

// An airwaves is a guest with two simulated radios: the terminal's, and a router's in a network namespace of its own.
type airwaves struct {
	*machine
	router int64 // a process in that namespace
}

func TestWiFi(t *testing.T) {
	t.Parallel()
	c := flash(t)
	c.customiseAs("script") // its cmdline.txt asks for a target of its own
	run(t, "mmd", "-i", c.fat(), "::firmware")
	c.write("regulatory.db", "not what the kernel expects")
	run(t, "mmove", "-i", c.fat(), "::regulatory.db", "::firmware")
	a := airwaves{machine: bootVirt(t, c, "", "-drive", "if=virtio,format=raw,readonly=on,file="+routerDisk(t))}
	a.expectCustomised(c)
	a.buildRouter()
	a.loadsFirmwareFromTheCard()

	a.startRouter(imagerNetwork, wpaMixed+wpaHidden)
	a.shell("systemctl start iwd")
	a.joins("Imager's 64-digit key, on a hidden mixed network", byWPA2)

	a.try("Mixed", wpaMixed, "password: wrong horse")
	a.says(`Wrong Wi-Fi password for "Mixed"`)
	a.expect("journalctl -u iwd -o cat | grep connect-failed | tail -n 1", ".*status: 1")
	a.try("Mixed", wpaMixed, "password: "+imagerPassword)
	a.joins("a mixed network, with a radio that has WPA3", byWPA3)

	// From here on, iwd takes the radio for a Pi's.
	a.shell("sed s/=brcmfmac/=mac80211_hwsim/ /etc/iwd/main.conf >/tmp/main.conf; mount --bind /tmp/main.conf /etc/iwd/main.conf")
	a.try("Home", wpa2, "password: wrong horse")
	a.says(`Wrong Wi-Fi password for "Home"`)
	a.shows("wifi-wrong-password")
	a.try("Home", wpa2, "password: "+imagerPassword)
	a.joins("WPA2", byWPA2)
	a.try("Shy", wpa2+wpaHidden, "password: "+imagerPassword+"\n  hidden: true")
	a.joins("a hidden network", byWPA2)
	a.try("Cafe", "", "open: true")
	a.joins("an open network", "[AUTHORIZED]")
	a.try("New", wpa3, "password: "+imagerPassword)
	a.says(`"New" takes only WPA3`)
	a.shows("wifi-wpa3-only")

	const pushy = wpaMixed + "transition_disable=0x01\n" // it tells its clients to use only WPA3 from then on
	a.try("Mixed", pushy, "password: "+imagerPassword)
	a.joins("a mixed network", byWPA2)
	a.shell("systemctl kill --signal=KILL hostapd; " + a.inRouter("busybox ip link set wlan1 down"))
	a.says(`"Mixed" was not found`)
	a.startRouter("Mixed", pushy)
	a.joins("a router that came back", byWPA2)
	a.expect("systemctl show --value -p NRestarts iwd comstar-card | sort -u | xargs", "0")

	a.restartsForAHAT(c)
}

// routerDisk holds Debian's hostapd and iw, which the image lacks. It is made once.
func routerDisk(t *testing.T) string {
	disk, err := filepath.Abs("../../../../.tools/router-trixie.img")
	must.Succeed(t, err)
	if _, err := os.Stat(disk); err == nil {
		return disk
	}
	root, archive := t.TempDir(), filepath.Join(t.TempDir(), "router.tar")
	run(t, "mmdebstrap", "--quiet", "--variant=extract", "--skip=check/qemu", "--architectures=arm64", "--include=hostapd,iw",
		"trixie", archive, "deb "+cmp.Or(os.Getenv("MIRROR"), "http://deb.debian.org/debian")+" trixie main")
	run(t, "tar", "-xf", archive, "-C", root, "./usr/sbin", "./usr/lib")
	must.Succeed(t, os.MkdirAll(filepath.Dir(disk), 0o755))
	run(t, "mke2fs", "-qF", "-t", "ext4", "-O", "^has_journal", "-L", "router", "-d", root, disk+".part", "64M")
	must.Succeed(t, os.Rename(disk+".part", disk))
	return disk
}

// fromDisk starts a command line with a program of routerDisk.
const fromDisk = "/tmp/router/usr/lib/aarch64-linux-gnu/ld-linux-aarch64.so.1 --library-path /tmp/router/usr/lib/aarch64-linux-gnu " +
	"/tmp/router/usr/sbin/"

func (a *airwaves) inRouter(line string) string {
	return fmt.Sprintf("nsenter --net --target %d %s", a.router, line)
}

func (a *airwaves) put(path, text string) {
	a.shell("echo " + base64.StdEncoding.EncodeToString([]byte(text)) + " | base64 -d >" + path)
}

// buildRouter also pulls the cable, and leaves iwd stopped.
func (a *airwaves) buildRouter() {
	a.ask("set_link", `{"name":"net","up":false}`, new(struct{}))
	a.shell("systemctl start iwd; test -d /sys/module/brcmfmac; systemctl stop iwd")
	a.shell("mkdir /tmp/router /tmp/card; mount -o ro /dev/vdb /tmp/router; modprobe mac80211_hwsim radios=2")
	a.shell("systemd-run --unit=router --service-type=exec -p PrivateNetwork=yes sleep infinity")
	a.router = a.number("systemctl show --value -p MainPID router")
	a.shell(fmt.Sprint(fromDisk, "iw phy phy1 set netns ", a.router))
	a.shell(a.inRouter("busybox ip address add 192.168.77.1/24 dev wlan1"))
	a.put("/tmp/udhcpd.conf", "interface wlan1\nstart 192.168.77.10\nend 192.168.77.20\n"+
		"lease_file /tmp/leases\noption subnet 255.255.255.0\n")
}

// loadsFirmwareFromTheCard uses the only firmware that QEMU's board asks for: the list of countries,
// which is wanted as the Wi-Fi driver loads. The card's is junk, so the image's is then loaded in its place.
func (a *airwaves) loadsFirmwareFromTheCard() {
	a.expect("dmesg | grep -c 'regulatory.db is malformed'", "1")
	a.shell("rm /run/comstar/firmware/regulatory.db; " + fromDisk + "iw reg reload")
}

func (a *airwaves) startRouter(name, offer string) {
	a.put("/tmp/hostapd.conf", "interface=wlan1\nctrl_interface=/run/hostapd\nhw_mode=g\nchannel=6\nssid="+name+"\n"+offer)
	a.shell("systemctl stop hostapd udhcpd || true; systemd-run --collect --unit=hostapd --service-type=forking " +
		a.inRouter(fromDisk+"hostapd -B /tmp/hostapd.conf"))
	a.shell("systemd-run --collect --unit=udhcpd " + a.inRouter("busybox udhcpd -f /tmp/udhcpd.conf"))
}

// edit stands for a visit to a computer and a new boot.
func (a *airwaves) edit(settings string) {
	a.put("/tmp/settings", settings)
	a.shell("systemctl stop iwd comstar-card; rm /run/comstar/notice.txt; mount /dev/comstar-boot /tmp/card; " +
		"cp /tmp/settings /tmp/card/comstar.yaml; rm -rf /tmp/card/firmware; umount /tmp/card")
}

func (a *airwaves) try(name, offer, settings string) {
	a.edit("wifi:\n  country: DE\n  name: " + name + "\n  " + settings + "\n")
	a.startRouter(name, offer)
	a.shell("systemctl start comstar-card iwd")
}

func (a *airwaves) joins(what, how string) {
	a.t.Helper()
	began := time.Now()
	a.await("an address from "+what, 2*time.Second, func() bool {
		return strings.Contains(a.shell("busybox ping -c 1 -W 1 192.168.77.1 || true"), "1 packets received")
	})
	a.t.Logf("joined %s in %s", what, time.Since(began).Round(time.Second))
	if stations := a.shell(a.inRouter(fromDisk + "hostapd_cli -p /run/hostapd all_sta")); !strings.Contains(stations, how) {
		a.t.Errorf("it did not join %s by %s:\n%s", what, how, stations)
	}
	a.await("the notice to go", 2*time.Second, func() bool { return a.notice() == "" })
}

func (a *airwaves) notice() string { return a.shell("cat /run/comstar/notice.txt || true") }

func (a *airwaves) says(words string) {
	a.t.Helper()
	began := time.Now()
	a.await("the notice "+words, 2*time.Second, func() bool { return strings.Contains(a.notice(), words) })
	a.t.Logf("it said %s in %s", words, time.Since(began).Round(time.Second))
}

// shows restarts the bridge, whose first picture is sure to have the present notice.
func (a *airwaves) shows(name string) {
	a.shell("systemctl restart comstar-bridge")
	a.await("the bridge's screen", time.Second, func() bool { return a.shell(a.control("screen.png")+" >/dev/null 2>&1 || echo no") == "" })
	a.awaitPicture(name)
}

func (a *airwaves) restartsForAHAT(c card) {
	a.edit("hat: wm8960\n")
	_, err := fmt.Fprintln(a.keyboard, "systemctl start comstar-card")
	must.Succeed(a.t, err)
	select {
	case <-a.exited:
	case <-time.After(patience):
		a.t.Fatal("it did not restart for the HAT")
	}
	if got := c.read("hat.txt"); got != "dtoverlay=wm8960\n" || !a.said("reboot: Restarting system") {
		a.t.Errorf("hat.txt holds %q, and the console ends:\n%s", got, a.tail())
	}
}
