package audio

import (
	"cmp"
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
	Default bool   `json:"default"` // the first choice when none is named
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
		if e.Backend == backendALSA {
			choices, _ := choose(endpoints, e.Kind, "") // with none, there is no default
			e.Default = len(choices) > 0 && e.same(choices[0])
		}
		devices = append(devices, e.Device)
	}
	return devices, nil
}

// Find says why a name, as in Config, fits no one device of this kind, or is nil if it does. It opens no device.
func Find(backend, kind, name string) error {
	backends := newBackends(backend)
	defer backends.close()
	_, endpoints, err := backends.list(func() {})
	if err == nil {
		_, err = choose(endpoints, kind, name)
	}
	return err
}

type endpoint struct {
	Device
	index    uint32 // the sound server's, new at every plugging-in
	channels int
	rank     rank
	hdmi     bool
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

const listing = "`comstar-bridge devices` lists what there is"

// choose returns the devices to try, best first: the one that want names or,
// with no name, the default and then the others by rank.
func choose(devices []endpoint, kind, want string) ([]endpoint, error) {
	var best, rest []endpoint
	part := strings.ToLower(want)
	for _, d := range devices {
		id, name := strings.ToLower(d.ID), strings.ToLower(d.Name)
		switch {
		case d.Kind != kind, want == "" && (d.byName || d.rank == emptyHDMI):
		case want == "" && d.Default, want != "" && (id == part || name == part):
			best = append(best, d)
		case strings.Contains(id, part), strings.Contains(name, part):
			rest = append(rest, d)
		}
	}
	slices.SortStableFunc(rest, func(a, b endpoint) int { return cmp.Compare(a.rank, b.rank) })
	if want == "" || len(best) == 0 {
		best = append(best, rest...)
	}
	switch {
	case len(best) == 0 && want == "":
		return nil, hint.Add(fmt.Errorf("found no %s", kind), "plug one in (%s)", listing)
	case len(best) == 0:
		return nil, hint.Add(fmt.Errorf("no %s matches %q", kind, want), "plug it in or name another (%s)", listing)
	case want == "":
		return best, nil
	}
	return narrow(best, want)
}

// narrow refuses a name that fits several devices, unless they are HDMI ports whose screens can be seen.
func narrow(matches []endpoint, want string) ([]endpoint, error) {
	isPort := func(d endpoint) bool { return d.rank == soundingHDMI || d.rank == silentHDMI || d.rank == emptyHDMI }
	if len(matches) > 1 && slices.ContainsFunc(matches, func(d endpoint) bool { return !isPort(d) }) {
		return nil, hint.Add(fmt.Errorf("%q matches more than one %s, such as %q and %q", want, matches[0].Kind, matches[0].ID, matches[1].ID),
			"give a whole id (%s)", listing)
	}
	matches = slices.DeleteFunc(matches, func(d endpoint) bool { return d.rank == emptyHDMI })
	if len(matches) == 0 {
		return nil, hint.Add(fmt.Errorf("the speaker %q is HDMI, and no screen is connected to it", want),
			"switch the screen on, or check its cable")
	}
	return matches, nil
}
