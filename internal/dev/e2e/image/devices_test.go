//go:build image

package image

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/jpeg"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/dev/recognizertest"
	"comstar/internal/dev/rig"
)

const wiredTerminal = `
bridge:
  wake_word: {engine: "off"}
  vision: {camera: /dev/video0}
  pins: {mic_mute: GPIO17, led: GPIO24}
  mcp: {services: [{builtin: home.lights, backend: {type: gpio, active_low: true, rooms: {porch: GPIO4}}}]}`

// A bench is a running terminal, to which devices are attached one after another.
type bench struct {
	*machine
	hub        *rig.Hub
	client     *rig.Client
	vision     *recognizertest.Server
	recordings map[string]string // their paths, by QEMU's device
}

func TestDevicesThatComeAfterBoot(t *testing.T) {
	t.Parallel()
	b := &bench{vision: recognizertest.New(t, recognizertest.CodeProject), recordings: map[string]string{}}
	config := rig.Files(t, map[string]string{"agent.yaml": "vision: {url: '" + b.vision.URL + "'}"})
	b.hub = rig.StartHub(t, rig.Flags("--config", filepath.Join(config, "agent.yaml")))
	c := flash(t)
	files := c.bootFiles()
	rig.Run(t, nil, rig.HubProgram, "card", files, b.hub.Run("invite", "kitchen", "--address", hubAddress).OK()).OK()
	c.write(settingsFile, strings.Replace(readFile(t, files, settingsFile), "\nbridge:", wiredTerminal, 1))

	more := []string{"-device", "qemu-xhci"}
	for _, name := range []string{"usb1", "usb2"} {
		b.recordings[name] = filepath.Join(t.TempDir(), name+".wav")
		more = append(more, "-audiodev", "wav,id="+name+",path="+b.recordings[name])
	}
	b.machine = bootVirt(t, c, routeTo(b.hub), more...)
	b.recordings["hda"] = filepath.Join(b.dir, "sound.wav")
	b.awaitBoot()
	b.await("the terminal to come online", time.Second, func() bool {
		return b.hub.Online("kitchen") && b.hub.Run("call", "sleep_status").Code == 0
	})
	b.client = b.hub.Connect("/mcp", b.hub.Token("resident"))

	b.keepsHDMIPowered()
	b.choosesTheSpeaker()
	b.findsItsPins()
	b.seesColours()
	b.opensAHATsRoutes()
	b.expect("systemctl show --value -p NRestarts comstar-bridge", "0")
}

type soundDevice struct {
	OK                 bool
	Name, Why, Problem string
}

func (b *bench) sound() (status struct{ Speaker, Mic soundDevice }) {
	must.Succeed(b.t, json.Unmarshal([]byte(b.shell(b.control("status"))), &status))
	return status
}

func (b *bench) awaitSpeaker(name, why string) {
	b.t.Helper()
	b.await("the speaker "+name, time.Second, func() bool {
		speaker := b.sound().Speaker
		return speaker.OK && strings.Contains(speaker.Name, name) && strings.Contains(speaker.Why, why)
	})
	b.t.Logf("%s after power on, the speaker is %+v", b.age(), b.sound().Speaker)
}

func (b *bench) awaitOutput(line, want string) {
	b.t.Helper()
	b.await(line+" to give "+want, 500*time.Millisecond, func() bool { return b.shell(line) == want })
}

// keepsHDMIPowered leaves a card 0 with the id of a Pi's jack, and the HDA card unloaded.
func (b *bench) keepsHDMIPowered() {
	const power = "cat /sys/class/drm/card*-Virtual-1/dpms"
	b.shell("udevadm settle; ls /sys/bus/pci/drivers/snd_hda_intel | grep : | tee /run/hda >/sys/bus/pci/drivers/snd_hda_intel/unbind")
	b.client.Call("set_display", rig.Args{"mode": "blank"}).OK()
	b.awaitOutput(power, "Off")
	b.shell("modprobe snd-aloop index=0 id=vc4hdmi")
	b.awaitSpeaker("Loopback", "screen")
	b.awaitOutput(power, "On")
	if share := lit(b.screenshot("blank-on-hdmi")); share != 0 {
		b.t.Errorf("%.3f of the blank screen is lit", share)
	}
	b.shell("echo snd_aloop.0 >/sys/bus/platform/drivers/snd_aloop/unbind")
	b.awaitOutput(power, "Off")
	b.shell("modprobe -r snd-aloop; modprobe snd-aloop index=0 id=Headphones")
}

func (b *bench) choosesTheSpeaker() {
	b.awaitSpeaker("Loopback", "jack")
	b.client.Call("volume_set", rig.Args{"percent": 90}).OK()
	b.shell("cat /run/hda >/sys/bus/pci/drivers/snd_hda_intel/bind")
	for _, usb := range []string{"usb1", "usb2"} {
		b.awaitSpeaker("HDA", "none on USB")
		b.isHeardOnlyOn("hda")
		b.ask("device_add", fmt.Sprintf(`{"driver":"usb-audio","id":%q,"audiodev":%[1]q,"buffer":49152}`, usb), new(struct{}))
		b.awaitSpeaker("USB", "USB comes first")
		b.isHeardOnlyOn(usb)
		b.ask("device_del", fmt.Sprintf(`{"id":%q}`, usb), new(struct{}))
	}
	b.expect("cat /sys/class/sound/card0/id", "Headphones")
}

func (b *bench) isHeardOnlyOn(device string) {
	b.t.Helper()
	b.shell("udevadm settle") // a rule opens the card's mixer
	before := map[string]int{}
	for name, path := range b.recordings {
		before[name] = len(samples(b.t, path))
	}
	b.client.Call("play_tone", rig.Args{"tone": "attention"}).OK()
	chime := []float64{783.99, 1046.50, 1318.51}
	for name, path := range b.recordings {
		heard := notesIn(samples(b.t, path)[before[name]:], chime...)
		if name == device && !slices.Equal(heard, chime) || name != device && heard != nil {
			b.t.Errorf("with the speaker on %s, %s recorded %v Hz", device, name, heard)
		}
	}
	save(b.t, device+".wav", readFile(b.t, b.recordings[device]))
}

// findsItsPins adds a chip like a Pi 5's: late, and with no names for its lines.
func (b *bench) findsItsPins() {
	const chip, trace = "/sys/kernel/config/gpio-sim/pi", "/sys/kernel/tracing"
	line := func(number int) string {
		return fmt.Sprintf("/sys/devices/platform/gpio-sim.0/gpiochip*/sim_gpio%d", number)
	}
	b.shell("modprobe gpio-sim; mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config")
	b.shell("mountpoint -q " + trace + " || mount -t tracefs none " + trace + "; echo 1 >" + trace + "/events/gpio/gpio_value/enable")
	b.shell("mkdir -p " + chip + "/bank; cd " + chip + "; echo pinctrl-rp1 >bank/label; echo 54 >bank/num_lines; echo 1 >live")

	b.awaitOutput("cat "+line(4)+"/value", "1")
	b.awaitOutput("cat "+line(24)+"/value", "1") // the LED of a terminal that is online
	b.client.Call("kitchen_home_lights_set_state", rig.Args{"room": "porch", "state": "on"}).OK()
	b.expect("cat "+line(4)+"/value", "0")
	base := b.number("cat $(dirname $(grep -l pinctrl-rp1 /sys/class/gpio/gpiochip*/label | head -1))/base")
	b.expect(fmt.Sprintf("grep -o 'gpio_value: %d set .' %s/trace | cut -d' ' -f4", base+4, trace), "1\n0") // every level it was given

	b.awaitOutput("cat "+line(17)+"/value", "1") // the button's pull-up
	b.await("the microphone", time.Second, func() bool { return b.sound().Mic.OK })
	b.shell("echo pull-down | tee " + line(17) + "/pull")
	b.await("the button to mute the microphone", time.Second, func() bool { return b.sound().Mic.Problem == "muted" })
	b.expect("cat /proc/asound/Headphones/pcm0c/sub0/status", "closed")
}

// seesColours looks at vivid's colour bars, which it offers in raw formats only.
func (b *bench) seesColours() {
	b.shell("modprobe vivid node_types=1 num_inputs=1 input_types=0; udevadm settle")
	b.await("the camera", time.Second, func() bool {
		answer := b.client.Call("check_camera", rig.Args{"room": "kitchen"})
		return answer.Succeeded() && answer.Has(`{"ok":true}`)
	})
	b.client.Call("describe_view", rig.Args{"room": "kitchen"}).OK()
	save(b.t, "camera.jpg", string(b.vision.LastPicture()))
	picture, err := jpeg.Decode(bytes.NewReader(b.vision.LastPicture()))
	must.Succeed(b.t, err)
	const on, tolerance = 191, 6
	bars := [][3]uint32{{on, on, on}, {on, on, 0}, {0, on, on}, {0, on, 0}, {on, 0, on}, {on, 0, 0}, {0, 0, on}, {0, 0, 0}}
	size := picture.Bounds().Size()
	for i, want := range bars {
		got := rgb(picture, (2*i+1)*size.X/(2*len(bars)), size.Y*9/10)
		for channel := range want {
			if max(got[channel], want[channel])-min(got[channel], want[channel]) > tolerance {
				b.t.Errorf("bar %d of the %v picture is %v, want %v", i, size, got, want)
				break
			}
		}
	}
}

// opensAHATsRoutes renames the loopback card, and gives it switches with a WM8960's names. QEMU has no such codec.
func (b *bench) opensAHATsRoutes() {
	switches := []string{
		"Left Output Mixer PCM Playback", "Right Output Mixer PCM Playback", "Left Boost Mixer LINPUT1", "Right Boost Mixer RINPUT1",
		"Left Input Mixer Boost", "Right Input Mixer Boost", "Capture",
	}
	state := "state.wm8960soundcard {"
	for i, name := range switches {
		state += fmt.Sprintf(` control.%d { iface MIXER name "%s Switch" value false`, 1000+i, name)
		state += ` comment { access "read write user" type BOOLEAN count 1 } }`
	}
	b.shell("printf wm8960soundcard >/sys/class/sound/card0/id; echo '" + state + " }' >/run/hat")
	b.shell("alsactl --no-ucm --no-init-fallback --file /run/hat restore 0")
	expect := func(want string) {
		for _, name := range switches {
			b.expect(`amixer -c 0 cget "name='`+name+` Switch'" | grep ': values'`, " *: values="+want)
		}
	}
	expect("off")
	b.shell("/usr/libexec/comstar/open-mixer 0")
	expect("on")
}
