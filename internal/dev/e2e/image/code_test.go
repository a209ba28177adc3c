//go:build image

package image

import (
	"encoding/json"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agnivade/levenshtein"
	"golang.org/x/net/dns/dnsmessage"

	"comstar/internal/dev/digitstest"
	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/platform/mdns"
)

// neighbour is this test's address on the guest's network.
const neighbour = "10.0.2.200"

// One card has a screen, and shows its code. The other has none, and speaks it.
func TestAFirstEveningWithImagerAndACode(t *testing.T) {
	t.Parallel()
	if !rig.Isolated(t, "-image", *imageFile, "-keep", *keep) {
		return
	}
	rig.IP(t, "tuntap add lan mode tap", "addr add "+neighbour+"/24 dev lan", "link set lan up")
	hub := rig.StartHub(t, rig.Flags("--tunnel-listen", ":8771"))

	t.Run("Imager 2 and a screen", func(t *testing.T) {
		c := flash(t)
		c.customise(2)
		m := bootOnLAN(t, c, "-device", "virtio-gpu-pci,xres=800,yres=480")
		code := m.awaitCode(hub)
		m.awaitPicture("code")
		m.await(statusFile+" to give the code", time.Second, func() bool { return strings.Contains(c.read(statusFile), code) })
		m.approve(hub, code, "kitchen")
		m.expectCustomised(c)
		m.reachesALocalName()
	})
	t.Run("Imager 1 and no screen", func(t *testing.T) {
		c := flash(t)
		c.customise(1)
		m := bootOnLAN(t, c)
		digits := strings.ReplaceAll(m.awaitCode(hub), "-", "")
		m.await("the code to be spoken", 10*time.Second, func() bool {
			heard := m.spokenDigits() // an emulated sound card stutters, so a few of the 18 digits may be misheard
			return levenshtein.ComputeDistance(heard[:min(len(heard), 18)], digits+digits) <= 5
		})
		save(t, "code.wav", readFile(t, m.dir, "sound.wav"))
		m.approve(hub, digits, "hall")
		m.expectCustomised(c)
	})
}

// bootOnLAN joins the guest to the tap device, which carries multicast, and to QEMU's own network for its DHCP server.
func bootOnLAN(t *testing.T, c card, more ...string) *machine {
	dir := t.TempDir()
	board := []string{
		"-M", "virt", "-cpu", "cortex-a53", "-smp", "2", "-m", "512", "-serial", "stdio",
		"-drive", "if=virtio,format=raw,file=" + c.path, "-device", "virtio-rng-pci",
		"-netdev", "user,id=dhcp,restrict=on,ipv6=off", "-netdev", "hubport,id=toDHCP,hubid=0,netdev=dhcp",
		"-netdev", "tap,id=tap,ifname=lan,script=no,downscript=no,vnet_hdr=off", "-netdev", "hubport,id=toTap,hubid=0,netdev=tap",
		"-netdev", "hubport,id=net,hubid=0", "-device", "virtio-net-pci,netdev=net,romfile=",
		"-audiodev", "wav,id=sound,path=" + filepath.Join(dir, "sound.wav"), "-device", "intel-hda", "-device", "hda-output,audiodev=sound",
	}
	m := boot(t, dir, c.bootFiles(), "ttyAMA0", "", append(board, more...)...)
	m.awaitBoot()
	m.await("an address", time.Second, func() bool { return strings.Contains(m.shell("busybox ip address"), "10.0.2.15") })
	m.ask("set_link", `{"name":"dhcp","up":false}`, new(struct{})) // or it would reset every connection that it overhears
	return m
}

// awaitCode returns the code once the terminal has found the hub.
func (m *machine) awaitCode(hub *rig.Hub) string {
	m.await("the hub to list it", time.Second, func() bool { return strings.Contains(hub.Run("waiting").OK(), imagerHostname) })
	m.t.Logf("waiting for approval %s after power on", m.age())
	var status struct {
		Mode, Notice string
		Link         struct{ Code string }
		Speaker      struct{ OK bool }
	}
	m.await("its code and its speaker", time.Second, func() bool {
		must.Succeed(m.t, json.Unmarshal([]byte(m.shell(m.control("status"))), &status))
		return status.Mode == "code" && strings.Contains(status.Notice, "comstar approve "+status.Link.Code) && status.Speaker.OK
	})
	return status.Link.Code
}

func (m *machine) spokenDigits() string {
	const header = 44
	recording := readFile(m.t, m.dir, "sound.wav")
	if strings.Trim(recording[min(header, len(recording)):], "\x00") == "" {
		return ""
	}
	raw := filepath.Join(rig.Files(m.t, map[string]string{"raw": recording[header:]}), "raw")
	pcm := run(m.t, "ffmpeg", "-f", "s16le", "-ar", "44100", "-ac", "2", "-i", raw, "-f", "s16le", "-ar", "16000", "-ac", "1", "-")
	digits := digitstest.Hear(m.t, []byte(pcm))
	m.t.Logf("heard %q", digits)
	return digits
}

func (m *machine) approve(hub *rig.Hub, code, room string) {
	m.shell("udevadm settle") // QEMU's card starts muted, and a rule opens it
	m.t.Log(hub.Run("approve", code, room).OK())
	m.await("the terminal to come online", time.Second, func() bool { return hub.Online(room) })
	hub.Run("call", "play_tone", "tone=attention", "room="+room).OK()
	m.t.Logf("answered play_tone %s after power on", m.age())
	chime := []float64{783.99, 1046.50, 1318.51}
	if heard := m.notes(chime...); len(heard) != len(chime) {
		m.t.Errorf("the recording holds %v Hz, want %v", heard, chime)
	}
}

// reachesALocalName gives the running bridge a ticket for a hub that announces nothing, so only the name leads to it.
func (m *machine) reachesALocalName() {
	hub := rig.StartHub(m.t)
	forward := rig.Command(m.t, nil, "socat", "TCP-LISTEN:8772,fork", "TCP:"+hub.Tunnel)
	must.Succeed(m.t, forward.Start())
	defer forward.Wait()         //nolint:errcheck // it is killed
	defer forward.Process.Kill() //nolint:errcheck // it may have ended
	defer answerTo(m.t, "shed.local.")()
	ticket := hub.Run("invite", "shed", "--address", "shed.local:8772").OK()
	m.shell(fmt.Sprintf("echo %s | install -o comstar-bridge -m 600 /dev/stdin /var/lib/comstar-bridge/ticket", ticket))
	began := time.Now()
	m.await("a link to shed.local", time.Second, func() bool { return hub.Online("shed") })
	m.t.Logf("linked to shed.local in %s", time.Since(began).Round(time.Second))
}

// answerTo is the least of mDNS responders, as in a small device: it gives an IPv4 address, and is silent about IPv6.
func answerTo(t *testing.T, name string) (stop func()) {
	lan, err := net.InterfaceByName("lan")
	must.Succeed(t, err)
	conn, err := net.ListenMulticastUDP("udp4", lan, mdns.Group())
	must.Succeed(t, err)
	answer, err := (&dnsmessage.Message{
		Header: dnsmessage.Header{Response: true, Authoritative: true},
		Answers: []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: dnsmessage.MustNewName(name), Class: dnsmessage.ClassINET | 1<<15, TTL: 120},
			Body:   &dnsmessage.AResource{A: [4]byte(net.ParseIP(neighbour).To4())},
		}},
	}).Pack()
	must.Succeed(t, err)
	asksForIt := func(q dnsmessage.Question) bool { return q.Name.String() == name && q.Type == dnsmessage.TypeA }
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for packet := make([]byte, mdns.MaxPacket); ; {
			n, err := conn.Read(packet)
			if err != nil {
				return
			}
			var query dnsmessage.Message
			if query.Unpack(packet[:n]) == nil && slices.ContainsFunc(query.Questions, asksForIt) {
				_, _ = conn.WriteTo(answer, mdns.Group())
			}
		}
	}()
	return func() {
		_ = conn.Close()
		<-stopped
	}
}
