//go:build image

package image

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
)

const (
	settingsFile = "comstar.yaml"
	statusFile   = "comstar-status.txt"
	wifiPassword = "0123 correct horse"
)

// A life is one card's, from flashing through many runs of a machine.
type life struct {
	*machine
	t       *testing.T
	card    card
	hub     *rig.Hub
	client  *rig.Client
	network string
	board   []string // further arguments of QEMU
	random  *rand.Rand

	ticket       string
	cuts         int
	acknowledged []setting
}

func TestATerminalsLife(t *testing.T) {
	t.Parallel()
	l := &life{t: t, card: flash(t), hub: rig.StartHub(t), random: rand.New(rand.NewPCG(*seed, 0))}
	l.network = routeTo(l.hub)
	l.writeCard()
	token := l.hub.Token("resident")
	l.hub.Stop()

	l.cutWhileStarting("comstar-data.service", 4)
	l.cutWhileStarting("comstar-data.service", 40)
	l.cutWhileStarting("comstar-card.service", 12)
	l.cutWhileStarting("comstar-card.service", 30)
	l.powerOn()
	l.saysItIsUnpaired()
	l.cutWhilePairing()

	l.powerOn()
	l.awaitOnline()
	l.client = l.hub.Connect("/mcp", token)
	l.isAnAppliance()
	l.answersTools()
	l.showsTheClock()
	l.startsTheWakeWord()
	l.answersTheDoctor()
	l.keepsNoSecretsOnTheCard()
	l.cutAmidCalls()
	l.cutAmidCalls()
	l.cutAmidCalls()

	version := l.updates()
	l.cutAmidCalls()
	if got := l.status().Version; got != version {
		t.Errorf("after a power cut it runs %s, not the update %s", got, version)
	}
	l.cutAmidCalls()
	l.admitsTheOwnersKey()
}

func (l *life) powerOn() {
	l.card.tryboot = false
	l.start()
}

func (l *life) start() { l.machine = bootVirt(l.t, l.card, l.network, l.board...) }

func (l *life) powerCut(moment string) {
	l.cut()
	l.cuts++
	l.t.Logf("power cut %d, %s after power on: %s", l.cuts, l.age(), moment)
}

func (l *life) awaitOnline() {
	l.t.Helper()
	l.awaitConsole("Started comstar-bridge.service")
	l.await("the terminal to come online", 500*time.Millisecond, func() bool {
		return l.hub.Online("kitchen") && l.hub.Run("call", "sleep_status").Code == 0
	})
	l.t.Logf("online %s after power on", l.age())
	l.await("the screen and the speaker", time.Second, func() bool { s := l.status(); return s.Screen.OK && s.Speaker.OK })
}

func (l *life) writeCard() {
	l.ticket = l.hub.Run("invite", "kitchen", "--address", hubAddress).OK()
	dir := l.card.bootFiles()
	rig.Run(l.t, []string{"COMSTAR_WIFI_PASSWORD=" + wifiPassword}, rig.HubProgram,
		"card", dir, l.ticket, "--wifi", "Café 2", "--country", "DE", "--time-zone", "Europe/Berlin", "--hostname", "kitchen").OK()
	const service = "\nbridge:\n  wake_word: {phrase: hey comstar}\n  mcp: {services: [{builtin: home.lights, backend: {type: simulated}}]}"
	l.card.write(settingsFile, strings.Replace(readFile(l.t, dir, settingsFile), "\nbridge:", service, 1))
}

func (l *life) saysItIsUnpaired() {
	l.awaitBoot()
	l.await("the screen and the card to say that the hub is away", time.Second, func() bool {
		return l.status().Screen.OK && strings.Contains(l.card.read(statusFile), "hub is unreachable")
	})
	l.awaitPicture("unpaired")
}

func (l *life) isAnAppliance() {
	l.awaitBoot()
	l.expect("systemctl list-units --failed --no-legend --plain", "")
	l.expect("systemctl is-active iwd systemd-networkd systemd-resolved systemd-timesyncd", "(active\n?){4}")
	l.expect("findmnt -nro VFS-OPTIONS /", "ro,.*")
	l.expect("hostname", "kitchen")
	l.expect("cat /sys/class/watchdog/watchdog0/{state,timeout}", "active\n14")
	l.expect("tr -d ' ' </dev/vcs1", "")
	l.expect("stat -c %G /dev/fb0 /dev/snd/controlC0", "video\naudio")
	l.expectGrown(l.card)
	for line := range strings.Lines(l.shell("busybox netstat -ltun | tail -n +3")) {
		// Ports 68 and 546 are the DHCP client's, 5353 asks for .local names, and the highest ones any client's.
		if !regexp.MustCompile(`^tcp +\d+ +\d+ +127\.0\.0\.1:|^udp +\d+ +\d+ +\S+:(68|546|5353|[3-6]\d{4}) `).MatchString(line) {
			l.t.Errorf("it listens: %s", line)
		}
	}
	l.expectMemory()
	l.expect("modprobe -a vc4 snd-bcm2835 snd-usb-audio uvcvideo brcmfmac genet lan78xx smsc95xx macb", "")
}

func (l *life) expectMemory() {
	l.awaitBoot()
	l.await("the updater to end", time.Second, func() bool { return l.shell("systemctl is-active comstar-update || true") == "inactive" })
	used := l.number(`busybox awk '/^MemTotal/ { total = $2 } /^MemAvailable/ { print total - $2 }' /proc/meminfo`)
	l.t.Logf("memory in use: %.1f MiB", float64(used)/1024)
	if used > 100<<10 {
		l.t.Errorf("that is over 100 MiB:\n%s", l.shell("cat /proc/meminfo; busybox ps -o rss,comm | grep -v ' 0 '"))
	}
}

func (l *life) answersTools() {
	call := func(name string, args rig.Args, want string) {
		if answer := l.client.Call(name, args).OK(); !answer.Has(want) {
			l.t.Errorf("%s answers %s, want %s", name, answer.Body, want)
		}
	}
	call("volume_set", rig.Args{"percent": 70}, `{"percent":70}`)
	call("volume_adjust", rig.Args{"delta": 20}, `{"percent":90}`)
	call("volume_mute", rig.Args{"muted": true}, `{"muted":true}`)
	call("volume_get", nil, `{"percent":90,"muted":true}`)
	call("volume_mute", rig.Args{"muted": false}, `{"muted":false}`)
	call("mic_status", nil, `{"muted":false,"deviceOk":false}`) // QEMU's recorder has no input
	call("sleep_enter", nil, `{"state":"sleeping"}`)
	call("sleep_status", nil, `{"sleeping":true}`)
	l.shell(l.control("sleep") + ` --post-data '{"action":"exit"}'`)
	call("set_display", rig.Args{"mode": "blank"}, `{"mode":"blank"}`)
	call("screen_state", nil, `{"on":false}`)

	chime := []float64{783.99, 1046.50, 1318.51}
	if heard := l.notes(chime...); heard != nil {
		l.t.Errorf("before the tone, the recording holds %v Hz", heard)
	}
	l.shell("udevadm settle") // QEMU's card starts muted, and a rule opens it
	call("play_tone", rig.Args{"tone": "attention"}, `{"tone":"attention"}`)
	save(l.t, "tone.wav", readFile(l.t, l.dir, "sound.wav"))
	if heard := l.notes(chime...); !slices.Equal(heard, chime) {
		l.t.Errorf("the recording holds %v Hz, want %v", heard, chime)
	}
}

func (l *life) showsTheClock() {
	l.client.Call("set_display", rig.Args{"mode": "avatar"}).OK()
	const face = 0.1 // the avatar lights more of the screen than this, and the clock less
	l.await("the avatar on the display", time.Second, func() bool { return lit(l.screenshot("avatar")) > face })
	l.client.Call("set_display", rig.Args{"mode": "clock"}).OK()
	l.await("the avatar to go", time.Second, func() bool { return lit(l.screenshot("clock")) < face })
	l.awaitPicture("clock")
}

// startsTheWakeWord goes as far as it can with no microphone: pocketsphinx, for the card's phrase, has its model, and waits for sound.
func (l *life) startsTheWakeWord() {
	const waitsIn = "cat /dev/null $(grep -ls ^pocketsphinx /proc/[0-9]*/comm | sed s/comm/wchan/) || true"
	l.await("the wake word's engine to read its pipe", time.Second, func() bool { return strings.Contains(l.shell(waitsIn), "pipe") })
}

func (l *life) answersTheDoctor() {
	var findings []struct{ Room, Part, State, Detail string }
	report := l.hub.Run("doctor", "--json").Stdout // its status is 1, for the microphone
	must.Succeed(l.t, json.Unmarshal([]byte(report), &findings))
	found := map[string]string{}
	for _, f := range findings {
		if f.Room == "kitchen" {
			found[f.Part] = f.State + ": " + f.Detail
		}
	}
	for part, want := range map[string]string{
		"config": "ok", "data folder": "ok", "disk": "ok", "speaker": "ok", "screen": "ok", "wake word": "warning: it has no microphone",
	} {
		if !strings.HasPrefix(found[part], want) {
			l.t.Errorf("the doctor says %q of the %s, want %s", found[part], part, want)
		}
	}
	if log := l.hub.Run("logs", "kitchen", "--lines", "1000").OK(); !strings.Contains(log, "connected to the hub") {
		l.t.Errorf("comstar logs gives:\n%s", log)
	}
}

func (l *life) keepsNoSecretsOnTheCard() {
	l.await(statusFile+" to say that it is connected", time.Second, func() bool { return strings.Contains(l.card.read(statusFile), "connected") })
	blocks := readFile(l.t, l.card.copyPartition(bootPart))
	if strings.Contains(blocks, l.ticket) || strings.Contains(blocks, wifiPassword) {
		l.t.Errorf("the boot partition still holds a secret; %s is:\n%s", settingsFile, l.card.read(settingsFile))
	}
	if settings := l.card.read(settingsFile); !strings.Contains(settings, "Café 2") {
		l.t.Errorf("%s lost more than its secrets:\n%s", settingsFile, settings)
	}
	l.expect("grep -h Passphrase /var/lib/iwd/*.psk", `Passphrase=0123\\scorrect\\shorse`)
}

type status struct {
	Version         string
	Screen, Speaker struct{ OK bool }
}

func (l *life) status() (s status) {
	must.Succeed(l.t, json.Unmarshal([]byte(l.shell(l.control("status"))), &s))
	return s
}

// updates sends a bridge that is cut short, and then the whole one, whose version it returns.
func (l *life) updates() string {
	send := func(file, want string) string {
		l.send(file).expect(want, "")
		l.awaitOnline()
		return l.status().Version
	}
	installed := l.status().Version
	if got := send(signed(l.t, readFile(l.t, *updateFile)[:1<<20]), "rolled back"); got != installed {
		l.t.Errorf("it went back to %s, not %s", got, installed)
	}
	updated := send(*updateFile, "updated")
	if updated == installed {
		l.t.Errorf("it still runs %s", installed)
	}
	return updated
}

// admitsTheOwnersKey adds a key to the card, as its owner would on a laptop.
func (l *life) admitsTheOwnersKey() {
	l.cut()
	key := filepath.Join(l.t.TempDir(), "key")
	run(l.t, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", key)
	l.card.write(settingsFile, strings.Replace(l.card.read(settingsFile), "\nssh_key:", "\nssh_key: "+strings.TrimSpace(readFile(l.t, key+".pub")), 1))
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must.Succeed(l.t, err)
	must.Succeed(l.t, free.Close())
	l.network += fmt.Sprintf(",hostfwd=tcp:%s-:22", free.Addr())
	l.powerOn()
	l.awaitOnline()
	l.await("SSH to listen", time.Second, func() bool { return strings.Contains(l.shell("busybox netstat -ltn"), ":22 ") })
	name := run(l.t, "ssh", "-F", "/dev/null", "-i", key, "-o", "BatchMode=yes", "-o", "IdentityAgent=none", "-o", "StrictHostKeyChecking=no",
		"-o", "UserKnownHostsFile=/dev/null", "ssh://root@"+free.Addr().String(), "hostname")
	if name != "kitchen\n" {
		l.t.Errorf("over SSH, its name is %q", name)
	}
}
