package hadiscovery

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// The controls' keys, in their topics and ids.
const (
	volumeKey  = "volume"
	muteKey    = "mute"
	displayKey = "display"
	sleepKey   = "sleep"
)

const maxPayload = 32

func modes() []string { return terminal.SetDisplay.Input[0].Values }

type arguments struct {
	Percent  *int   `json:"percent,omitempty"`
	Muted    *bool  `json:"muted,omitempty"`
	Mode     string `json:"mode,omitempty"`
	Text     string `json:"text,omitempty"`
	URL      string `json:"url,omitempty"`
	Announce bool   `json:"announce,omitempty"`
}

// callFor turns a control's payload into a call, with no caller or room yet.
func callFor(control string, payload []byte) (tool.Call, error) {
	if control == announceKey {
		return announcementOf(payload)
	}
	if len(payload) > maxPayload {
		return tool.Call{}, fmt.Errorf("a command has at most %d bytes", maxPayload)
	}
	text := strings.TrimSpace(string(payload))
	switch control {
	case volumeKey:
		percent, err := strconv.ParseFloat(text, 64) // an automation may send any number in range
		if err != nil || math.IsNaN(percent) || percent < 0 || percent > 100 {
			return tool.Call{}, errors.New("volume takes a number from 0 to 100")
		}
		return callOf(terminal.VolumeSet, arguments{Percent: new(int(math.Round(percent)))})
	case displayKey:
		if !slices.Contains(modes(), text) {
			return tool.Call{}, fmt.Errorf("display takes one of %s", strings.Join(modes(), ", "))
		}
		return callOf(terminal.SetDisplay, arguments{Mode: text})
	case muteKey, sleepKey:
		switch {
		case text != on && text != off:
			return tool.Call{}, fmt.Errorf("%s takes %s or %s", control, on, off)
		case control == muteKey:
			return callOf(terminal.VolumeMute, arguments{Muted: new(text == on)})
		case text == on:
			return callOf(terminal.SleepEnter, arguments{})
		}
		return callOf(terminal.SleepExit, arguments{})
	}
	return tool.Call{}, errors.New("the controls are volume, mute, display, sleep and announce")
}

func callOf(spec tool.Spec, in arguments) (tool.Call, error) {
	encoded, err := json.Marshal(in)
	return tool.Call{Tool: spec.Name, Arguments: encoded}, err
}
