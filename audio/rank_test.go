package audio

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"comstar/internal/dev/must"
)

// A pi is a folder laid out as a Pi's sysfs, and the names that ALSA would list.
type pi struct {
	t     *testing.T
	sys   string
	pcms  []Device
	cards int
}

func newPi(t *testing.T, model string, hdmi ...string) *pi {
	p := &pi{t: t, sys: t.TempDir()}
	p.write("firmware/devicetree/base/model", model+"\x00")
	p.pcms = []Device{{Kind: kindSpeaker, ID: "default"}, {Kind: kindSpeaker, ID: "default:CARD=Headphones"}}
	p.plug("Headphones", "vchiq:bcm2835-audio", "p")
	for port, id := range hdmi {
		p.plug(id, "of:NhdmiT(null)Cbrcm,bcm2711-hdmi0", "p")
		p.screen(port+1, "disconnected", nil)
	}
	return p
}

func (p *pi) write(name, text string) {
	path := filepath.Join(p.sys, name)
	must.Succeed(p.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must.Succeed(p.t, os.WriteFile(path, []byte(text), 0o644))
}

// plug adds a card that can play (p), capture (c) or film (v).
func (p *pi) plug(id, modalias, abilities string) {
	dir, device := fmt.Sprint("class/sound/card", p.cards), "devices/"+id
	p.write(dir+"/id", id+"\n")
	p.write(device+"/1-1:1.2/modalias", modalias+"\n")
	p.write(device+"/1-1:1.2/bInterfaceClass", "01\n")
	must.Succeed(p.t, os.Symlink(filepath.Join(p.sys, device, "1-1:1.2"), filepath.Join(p.sys, dir, "device")))
	for _, ability := range abilities {
		if ability == 'v' {
			p.write(device+"/1-1:1.0/bInterfaceClass", "0e\n")
			continue
		}
		p.write(fmt.Sprintf("%s/pcmC%dD0%c/dev", dir, p.cards, ability), "")
		kind := map[rune]string{'p': kindSpeaker, 'c': kindMic}[ability]
		p.pcms = append(p.pcms, Device{Kind: kind, ID: "sysdefault:CARD=" + id, Name: id})
	}
	p.cards++
}

func (p *pi) screen(port int, status string, edid []byte) {
	p.write(fmt.Sprintf("class/drm/card1-HDMI-A-%d/status", port), status+"\n")
	p.write(fmt.Sprintf("class/drm/card1-HDMI-A-%d/edid", port), string(edid))
}

// expect takes the choices' cards in order, or part of the error.
func (p *pi) expect(kind, want, expected string) {
	p.t.Helper()
	devices := withScreens(alsaEndpoints(p.pcms, readCards(p.sys), hasOwnDefault(p.pcms, glob(p.sys, "asound.conf"))), p.sys)
	choices, err := choose(devices, kind, want)
	var got []string
	for _, choice := range choices {
		got = append(got, strings.TrimPrefix(choice.ID, "sysdefault:CARD="))
		if choice.reason(want) == "" {
			p.t.Errorf("%s has no reason", choice.ID)
		}
	}
	if err == nil && strings.Join(got, " ") != expected || err != nil && !strings.Contains(err.Error(), expected) {
		p.t.Errorf("the %s %q is %v, %v; want %s", kind, want, got, err, expected)
	}
}

func edid(features byte) []byte {
	return slices.Concat([]byte{0, 0xFF, 0xFF, 0xFF}, make([]byte, 124), []byte{2, 3, 4, features}, make([]byte, 124))
}

var television, monitor = edid(0xF1), edid(0xB1)

const usb, i2s = "usb:v0B0Ep0412", "of:NsoundT(null)Csimple-audio-card"

func TestSpeakersRankUSBThenHATThenHDMIThenJack(t *testing.T) {
	p := newPi(t, "Raspberry Pi 4 Model B Rev 1.4", "vc4hdmi0", "vc4hdmi1")
	p.expect(kindSpeaker, "", "Headphones")
	p.screen(1, "connected", monitor)
	p.expect(kindSpeaker, "", "Headphones vc4hdmi0")
	p.screen(2, "connected", television)
	p.expect(kindSpeaker, "", "vc4hdmi1 Headphones vc4hdmi0")
	p.screen(1, "disconnected", television)
	p.plug("wm8960soundcard", i2s, "pc")
	p.plug("Yeti", usb, "pc")
	p.plug("Pebble", usb, "p")
	p.expect(kindSpeaker, "", "Pebble Yeti wm8960soundcard vc4hdmi1 Headphones")
}

func TestMicrophonesRankUSBThenHATThenWebcam(t *testing.T) {
	p := newPi(t, "Raspberry Pi 3 Model B Rev 1.2", "vc4hdmi")
	p.expect(kindMic, "", "found no microphone")
	p.plug("PCH", "pci:v00008086", "pc")
	p.plug("C920", usb, "cv")
	p.plug("wm8960soundcard", i2s, "pc")
	p.plug("Dongle", usb, "pc")
	p.plug("Snowball", usb, "c")
	p.expect(kindMic, "", "Snowball Dongle wm8960soundcard C920 PCH")
}

func TestHDMIByNameIsTheConnectedPort(t *testing.T) {
	p := newPi(t, "Raspberry Pi 4 Model B Rev 1.4", "vc4hdmi0", "vc4hdmi1")
	p.plug("Pebble", usb, "p")
	p.expect(kindSpeaker, "hdmi", "no screen is connected")
	p.screen(2, "connected", television)
	p.expect(kindSpeaker, "HDMI", "vc4hdmi1")
	p.expect(kindSpeaker, "vc4hdmi0", "no screen is connected")
	p.screen(1, "connected", monitor)
	p.expect(kindSpeaker, "hdmi", "vc4hdmi1 vc4hdmi0")
	p.expect(kindSpeaker, "card=", "more than one")
}

func TestAJackThatTheBoardLacksIsNoSpeaker(t *testing.T) {
	p := newPi(t, "Raspberry Pi Zero 2 W Rev 1.0", "vc4hdmi")
	p.expect(kindSpeaker, "", "found no speaker")
	p.expect(kindSpeaker, "headphones", "Headphones")
	p.screen(1, "connected", television)
	p.expect(kindSpeaker, "", "vc4hdmi")
}

func TestADefaultThatSomebodyChoseComesFirst(t *testing.T) {
	const chosen, stock = "default Pebble Headphones", "Pebble Headphones"
	p := newPi(t, "Raspberry Pi 3 Model B Rev 1.2")
	p.plug("Pebble", usb, "p")
	for text, expected := range map[string]string{
		"defaults.pcm.card 1\r\n": chosen, "# mine\n  pcm.!default {\n type hw\n}": chosen, `pcm.!default "plughw:1"`: chosen,
		"# defaults.pcm.card 1": stock, "defaults.ctl.card 1": stock, "pcm.default_copy { type hw }": stock, "": stock,
	} {
		p.write("asound.conf", text)
		p.expect(kindSpeaker, "", expected)
	}
	p.write("asound.conf", "")
	p.pcms = slices.Delete(p.pcms, 1, 2) // as when a sound server's plugin replaces it
	p.expect(kindSpeaker, "", chosen)
	p.pcms = p.pcms[1:]
	p.expect(kindSpeaker, "", stock)
	t.Setenv("ALSA_CARD", "Headphones")
	p.expect(kindSpeaker, "", chosen)
}

func FuzzEDID(f *testing.F) {
	f.Add(television)
	f.Add(television[:130])
	f.Fuzz(func(t *testing.T, data []byte) {
		if takesSound(data) && (len(data) < 128 || !bytes.Contains(data, []byte{2})) {
			t.Error("it takes sound with no extension")
		}
	})
}
