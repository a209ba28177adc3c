package audio

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A card is what sysfs tells of a sound card.
type card struct {
	usb, camera    bool
	deviceTree     bool // as is every card on an I2S bus
	plays, records bool
	jack           bool // the Pi's own
	missing        bool // a jack that this board does not have
}

// The firmware offers its jack on these too.
var jackless = regexp.MustCompile(`Raspberry Pi (Zero|400|Compute Module)`)

// readCards returns the cards by id. Sys is where sysfs is mounted.
func readCards(sys string) map[string]card {
	cards := map[string]card{}
	for _, dir := range glob(sys, "class/sound/card*") {
		id, bus := readText(dir, "id"), readText(dir, "device/modalias")
		c := card{
			usb: strings.HasPrefix(bus, "usb:"), deviceTree: strings.HasPrefix(bus, "of:"), jack: id == "Headphones",
			plays: glob(dir, "pcmC*p") != nil, records: glob(dir, "pcmC*c") != nil,
		}
		c.camera = c.usb && hasVideo(filepath.Join(dir, "device"))
		c.missing = c.jack && !c.usb && jackless.MatchString(readText(sys, "firmware/devicetree/base/model"))
		cards[id] = c
	}
	return cards
}

// hasVideo reports whether a USB interface has a sibling of the video class.
func hasVideo(link string) bool {
	usbInterface, err := filepath.EvalSymlinks(link)
	return err == nil && slices.ContainsFunc(glob(filepath.Dir(usbInterface), "*:*"), func(sibling string) bool {
		return readText(sibling, "bInterfaceClass") == "0e"
	})
}

// The Pi's HDMI cards, and their DRM connectors.
var connectors = map[string]string{"vc4hdmi": "HDMI-A-1", "vc4hdmi0": "HDMI-A-1", "vc4hdmi1": "HDMI-A-2"}

// rankHDMI asks DRM what is on a card's port now. ALSA's ELD file would not do: it changes only when the card is opened.
func rankHDMI(sys, id string) rank {
	connector, known := connectors[id]
	ports := glob(sys, "class/drm/card*-"+connector)
	switch {
	case !known || ports == nil:
		return unknownHDMI
	case readText(ports[0], "status") != "connected":
		return emptyHDMI
	}
	edid, _ := os.ReadFile(filepath.Join(ports[0], "edid")) // with none, the driver sends no sound either
	if takesSound(edid) {
		return soundingHDMI
	}
	return silentHDMI
}

// takesSound looks for a CTA-861 extension with its "basic audio" bit set.
func takesSound(edid []byte) bool {
	const blockSize, ctaTag, basicAudio = 128, 0x02, 0x40
	for block := range slices.Chunk(edid, blockSize) {
		if len(block) == blockSize && block[0] == ctaTag && block[3]&basicAudio != 0 {
			return true
		}
	}
	return false
}

func glob(dir, pattern string) []string {
	paths, _ := filepath.Glob(filepath.Join(dir, pattern)) // fails only for a bad pattern
	return paths
}

// readText gives "" for a file that cannot be read.
func readText(path ...string) string {
	text, _ := os.ReadFile(filepath.Join(path...))
	return strings.TrimSpace(string(text))
}
