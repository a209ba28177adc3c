package audio

import (
	"fmt"
	"slices"
	"strings"

	"comstar/internal/platform/hint"
)

const (
	alsaDefault = "default"
	sysfs       = "/sys"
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
		// Closing a context makes ALSA forget its configuration. Otherwise a card that
		// comes late is opened without its driver's part, which a Pi's HDMI cannot do without.
		var lister miniaudio
		pcms, err := lister.pcms()
		lister.close()
		if err != nil {
			return nil, hint.Add(fmt.Errorf("list ALSA devices: %w", err), "check that libasound2 is installed")
		}
		a.devices, a.fingerprint = alsaEndpoints(pcms, readCards(sysfs), hasOwnDefault(pcms, alsaFiles())), fingerprint
	}
	return withScreens(a.devices, sysfs), nil
}

// alsaEndpoints reduces ALSA's many aliases to one for each device of a card,
// named by the card's id rather than its number, plus the PCMs a user defined.
func alsaEndpoints(pcms []Device, cards map[string]card, useDefault bool) []endpoint {
	var devices []endpoint
	for _, pcm := range pcms {
		if isAlias(pcm, pcms) {
			continue
		}
		pcm.Default = false
		speaker, id := pcm.Kind == kindSpeaker, cardID(pcm.ID)
		devices = append(devices, endpoint{
			Device: pcm, rank: cards[id].rank(pcm.Kind),
			drowsy: speaker && isDrowsy(pcm.ID, pcm.Name), hdmi: speaker && isHDMI(pcm.ID, pcm.Name),
			// The Loopback and Dummy cards are ALSA's monitor and null.
			byName: id == "" || cards[id].missing || strings.HasPrefix(id, "Loopback") || strings.HasPrefix(id, "Dummy"),
		})
	}
	// ALSA lists a card's further devices, such as its digital output, before its main one.
	further := func(d endpoint) int { return strings.Count(d.ID, ",DEV=") }
	slices.SortStableFunc(devices, func(a, b endpoint) int { return further(a) - further(b) })
	if !useDefault {
		return devices
	}
	for _, kind := range []string{kindSpeaker, kindMic} {
		at := slices.IndexFunc(devices, func(d endpoint) bool { return d.Kind == kind && d.ID == alsaDefault })
		if at < 0 { // ALSA may list only what has a description
			at = len(devices)
			devices = append(devices, endpoint{Device: Device{Kind: kind, Backend: backendALSA, ID: alsaDefault, Name: alsaDefault}})
		}
		devices[at].Default, devices[at].rank, devices[at].byName = true, ownDefault, false
	}
	return devices
}

// isAlias is true of a plugin, and of all names of a card's device but one.
func isAlias(pcm Device, all []Device) bool {
	plugin, card, onCard := strings.Cut(pcm.ID, ":CARD=")
	switch {
	case !onCard:
		return slices.Contains([]string{
			"", "null", "file", "tee", "sysdefault", "lavrate", "samplerate", "speexrate", "speex",
			"upmix", "vdownmix", "a52", "jack", "oss", "usbstream",
		}, plugin)
	case plugin == "plughw":
		return slices.ContainsFunc(all, func(other Device) bool {
			return other.Kind == pcm.Kind && other.ID == "sysdefault:CARD="+strings.TrimSuffix(card, ",DEV=0")
		})
	}
	return plugin != "sysdefault"
}

// cardID is empty for a PCM that names no card.
func cardID(pcm string) string {
	_, card, _ := strings.Cut(pcm, ":CARD=")
	id, _, _ := strings.Cut(card, ",")
	return id
}

// withScreens returns a copy in which each HDMI port is ranked by what is on it now.
func withScreens(devices []endpoint, sys string) []endpoint {
	devices = slices.Clone(devices)
	sounding := false
	for i, d := range devices {
		if d.hdmi && d.ID != alsaDefault {
			devices[i].rank = rankHDMI(sys, cardID(d.ID))
			sounding = sounding || devices[i].rank == soundingHDMI
		}
	}
	for i, d := range devices {
		if sounding && d.Kind == kindSpeaker && d.ID == alsaDefault { // it may lead there
			devices[i].hdmi, devices[i].drowsy = true, true
		}
	}
	return devices
}
