package home

import "math"

// A Thermostat has whichever of these it reports.
type Thermostat struct {
	Temperature *float64 `json:"temperature,omitempty"`
	Target      *float64 `json:"target,omitempty"`
	Mode        string   `json:"mode,omitempty"`
}

// Meets allows for a thermostat that works in half degrees.
func (t Thermostat) Meets(want Thermostat) bool {
	if want.Target == nil {
		return t.Mode == want.Mode
	}
	return t.Target != nil && math.Abs(*t.Target-*want.Target) <= 0.25
}
