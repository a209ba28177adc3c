package audio

import (
	"fmt"
	"slices"
	"strings"

	"comstar/internal/platform/hint"
)

const (
	kindSpeaker = "speaker"
	kindMic     = "microphone"

	captureRate = 16000
)

// Device is a speaker or microphone that Config can name.
type Device struct {
	Kind    string `json:"kind"` // "speaker" or "microphone"
	Backend string `json:"backend"`
	ID      string `json:"id"`
	Name    string `json:"name"`
	Default bool   `json:"default"`
}

// Devices lists what a backend, named as in Config, offers now.
func Devices(backend string) ([]Device, error) {
	if err := checkBackend(backend); err != nil {
		return nil, fmt.Errorf("list audio devices: %w", err)
	}
	devices := []Device{}
	if backend == backendOff {
		return devices, nil
	}
	backends := newBackends(backend)
	defer backends.close()
	_, endpoints, err := backends.list(func() {})
	if err != nil {
		return nil, fmt.Errorf("list audio devices: %w", err)
	}
	for _, e := range endpoints {
		devices = append(devices, e.Device)
	}
	return devices, nil
}

type endpoint struct {
	Device
	index    uint32 // the sound server's, new at every plugging-in
	channels int
	drowsy   bool // swallows the start of a sound after idle
	byName   bool // never stands in for the default
}

func (e endpoint) same(other endpoint) bool {
	return e.Kind == other.Kind && e.ID == other.ID && e.index == other.index
}

func (e endpoint) rate() int {
	if e.Kind == kindMic {
		return captureRate
	}
	return mixRate
}

// isDrowsy recognises HDMI and Bluetooth from whatever describes a device.
func isDrowsy(descriptions ...string) bool {
	text := strings.ToLower(strings.Join(descriptions, " "))
	return slices.ContainsFunc([]string{"hdmi", "displayport", "bluez", "bluetooth", "bluealsa"},
		func(word string) bool { return strings.Contains(text, word) })
}

// choose returns the devices to try, best first: the one that want names or,
// with no name, the default and then the others.
func choose(devices []endpoint, kind, want string) ([]endpoint, error) {
	const listing = "`comstar-bridge devices` lists what there is"
	var best, rest []endpoint
	part := strings.ToLower(want)
	for _, d := range devices {
		id, name := strings.ToLower(d.ID), strings.ToLower(d.Name)
		switch {
		case d.Kind != kind, want == "" && d.byName:
		case want == "" && d.Default, want != "" && (id == part || name == part):
			best = append(best, d)
		case strings.Contains(id, part), strings.Contains(name, part):
			rest = append(rest, d)
		}
	}
	if want == "" || len(best) == 0 {
		best = append(best, rest...)
	}
	switch {
	case len(best) == 0 && want == "":
		return nil, hint.Add(fmt.Errorf("found no %s", kind), "plug one in (%s)", listing)
	case len(best) == 0:
		return nil, hint.Add(fmt.Errorf("no %s matches %q", kind, want), "plug it in or name another (%s)", listing)
	case len(best) > 1 && want != "":
		return nil, hint.Add(fmt.Errorf("%q matches more than one %s, such as %q and %q", want, kind, best[0].ID, best[1].ID),
			"give a whole id (%s)", listing)
	}
	return best, nil
}
