package audio

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"comstar/internal/platform/hint"
)

// alsaBackend reaches cards with no sound server in between.
type alsaBackend struct {
	miniaudio
	// Listing makes ALSA parse its whole configuration, so the list is kept
	// until alsaFingerprint changes.
	devices     []endpoint
	fingerprint string
}

func (a *alsaBackend) list() ([]endpoint, error) {
	if fingerprint := alsaFingerprint(); fingerprint != a.fingerprint {
		pcms, err := a.pcms()
		if err != nil {
			return nil, hint.Add(fmt.Errorf("list ALSA devices: %w", err), "check that libasound2 is installed")
		}
		a.devices, a.fingerprint = alsaEndpoints(pcms), fingerprint
	}
	return a.devices, nil
}

// alsaFingerprint changes when a card comes or goes, when udev grants access
// to one, and when the configuration is edited.
func alsaFingerprint() string {
	paths, _ := filepath.Glob("/dev/snd/*")
	paths = append(paths, "/etc/asound.conf", filepath.Join(os.Getenv("HOME"), ".asoundrc"))
	paths = append(paths, filepath.SplitList(os.Getenv("ALSA_CONFIG_PATH"))...)
	var text strings.Builder
	for _, path := range paths {
		fmt.Fprintln(&text, path)
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(&text, info.Mode(), info.ModTime().UnixNano())
		}
	}
	return text.String()
}

// alsaEndpoints reduces ALSA's many aliases to one for each device of a card,
// named by the card's id rather than its number, plus the PCMs a user defined.
func alsaEndpoints(pcms []Device) []endpoint {
	notDevices := []string{
		"", "null", "file", "tee", "sysdefault", "lavrate", "samplerate", "speexrate", "speex",
		"upmix", "vdownmix", "a52", "jack", "oss", "usbstream",
	}
	var devices []endpoint
	for _, pcm := range pcms {
		plugin, card, onCard := strings.Cut(pcm.ID, ":CARD=")
		switch {
		case !onCard && !slices.Contains(notDevices, plugin):
		case onCard && plugin == "sysdefault":
		case onCard && plugin == "plughw" && !slices.ContainsFunc(pcms, func(other Device) bool {
			return other.Kind == pcm.Kind && other.ID == "sysdefault:CARD="+strings.TrimSuffix(card, ",DEV=0")
		}):
		default:
			continue
		}
		pcm.Default = pcm.ID == "default"
		devices = append(devices, endpoint{
			Device: pcm,
			drowsy: pcm.Kind == kindSpeaker && isDrowsy(pcm.ID, pcm.Name),
			// The Loopback and Dummy cards are ALSA's monitor and null.
			byName: !onCard && !pcm.Default || strings.HasPrefix(card, "Loopback") || strings.HasPrefix(card, "Dummy"),
		})
	}
	// Unless it was redefined, "default" is the first card.
	first := slices.IndexFunc(devices, func(d endpoint) bool { return d.Kind == kindSpeaker && !d.Default && !d.byName })
	for i, d := range devices {
		if d.Kind == kindSpeaker && d.Default && first >= 0 && devices[first].drowsy {
			devices[i].drowsy = true
		}
	}
	return devices
}
