package home

import (
	"cmp"
	"math"
	"strings"

	"comstar/internal/protocol/tool"
)

// A Light is on or off. Its Brightness is in percent, and 0 where there is none.
type Light struct {
	State      string `json:"state"`
	Brightness int    `json:"brightness,omitempty"`
}

// NewLight converts a device's state, whose level runs up to full. A light that cannot dim has none.
func NewLight(state string, level *float64, full float64) Light {
	light := Light{State: strings.ToLower(state)}
	if light.State == "on" && level != nil {
		light.Brightness = min(max(int(math.Round(*level*100/full)), 1), 100)
	}
	return light
}

// Meets allows for rounding, and for lights that cannot dim.
func (l Light) Meets(want Light) bool {
	gap := l.Brightness - want.Brightness
	return l.State == want.State && (l.Brightness == 0 || want.Brightness == 0 || max(gap, -gap) <= 1)
}

// Merge is the state of a room with both lights: on if either is, and as bright as the brighter.
func (l Light) Merge(other Light) Light {
	if l.State != "on" {
		return other
	}
	return Light{State: "on", Brightness: max(l.Brightness, other.Brightness)}
}

func (in arguments) light() (Light, error) {
	want := Light{State: cmp.Or(strings.ToLower(in.State), "on")}
	if in.Brightness != nil {
		want.Brightness = int(math.Round(*in.Brightness))
	}
	if (want.State != "on" && want.State != "off") || want.Brightness < 0 || want.Brightness > 100 {
		return want, tool.Faultf(tool.InvalidParams, "a light's state is on or off, and its brightness 0 to 100")
	}
	if want.State == "off" || (in.Brightness != nil && want.Brightness == 0) {
		return Light{State: "off"}, nil
	}
	return want, nil
}
