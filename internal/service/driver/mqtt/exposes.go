package mqtt

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strings"
)

// An expose is something that a device offers, as Zigbee2MQTT describes it.
type expose struct {
	Type, Name, Property, Endpoint, Unit, Description string

	Access   *int
	On       json.RawMessage `json:"value_on"`
	Off      json.RawMessage `json:"value_off"`
	Min      *float64        `json:"value_min"`
	Max      *float64        `json:"value_max"`
	Step     float64         `json:"value_step"`
	Values   []string
	Features []expose
}

// Bits of an expose's access.
const (
	canSet = 2
	canAsk = 4
)

// A property is a member of a device's reports. One that the device lacks is the zero value.
type property struct {
	name              string
	settable, askable bool
	min, max          *float64
	step              float64
}

// A part is a light, a switch or a thermostat. A device may have several, told apart by endpoint.
type part struct {
	endpoint string
	byName   bool // neither a light, a switch nor a thermostat, so only a configured room reaches it

	lamp              bool // a light, where a switch may feed anything
	state, brightness property
	on, off           string // in JSON

	temperature, heating, cooling, mode property
	modes                               []string
}

// A reading is what a sensor's listing needs.
type reading struct{ property, unit, description string }

// find returns the first of the names that is there, or nothing.
func find(features []expose, names ...string) expose {
	for _, name := range names {
		for _, f := range features {
			if cmp.Or(f.Name, f.Property) == name {
				return f
			}
		}
	}
	return expose{}
}

func (e expose) property() property {
	allows := func(bit int) bool { return e.Property != "" && (e.Access == nil || *e.Access&bit != 0) }
	return property{name: e.Property, settable: allows(canSet), askable: allows(canAsk), min: e.Min, max: e.Max, step: e.Step}
}

// nearest returns the closest value that is on a step and in range.
func (p property) nearest(value float64) float64 {
	if p.step >= 0.001 {
		value = math.Round(value/p.step) * p.step
		value = math.Round(value*1000) / 1000 // or steps of 0.1 give 21.200000000000003
	}
	if p.min != nil {
		value = max(value, *p.min)
	}
	if p.max != nil {
		value = min(value, *p.max)
	}
	return value
}

// usual is a property of a device that nothing describes.
func usual(name string) property { return expose{Property: name}.property() }

func usualLight() part {
	return part{state: usual("state"), brightness: usual("brightness"), on: `"ON"`, off: `"OFF"`}
}

func usualThermostat() part {
	return part{temperature: usual("local_temperature"), heating: usual(occupiedSetpoint), mode: usual("system_mode")}
}

func newLight(endpoint string, features []expose) part {
	state := find(features, "state")
	return part{
		endpoint: endpoint, state: state.property(), brightness: find(features, "brightness").property(),
		on: cmp.Or(string(state.On), `"ON"`), off: cmp.Or(string(state.Off), `"OFF"`),
	}
}

func lightsOf(exposes []expose) (parts []part) {
	for _, e := range exposes {
		p := newLight(e.Endpoint, e.Features)
		if e.Features == nil {
			p = usualLight()
		}
		p.lamp = e.Type == "light"
		// Some valves call a setting, such as window_detection, a switch.
		if p.state.name == "" || (!p.lamp && (e.Type != "switch" || !strings.HasPrefix(p.state.name, "state"))) {
			continue
		}
		twin := slices.IndexFunc(parts, func(other part) bool { return other.state.name == p.state.name })
		if twin < 0 {
			parts = append(parts, p)
		} else if p.lamp {
			parts[twin] = p
		}
	}
	if parts != nil {
		return parts
	}
	return relayOf(exposes)
}

// relayOf finds a fan's or a relay's state. It never looks into a lock or a cover, which "off" must not open.
func relayOf(exposes []expose) []part {
	features := slices.Clone(exposes)
	for _, e := range exposes {
		if e.Type == "fan" {
			features = append(features, e.Features...)
		}
	}
	features = slices.DeleteFunc(features, func(e expose) bool { return e.Type != "binary" || e.Property != "state" })
	if len(features) == 0 {
		return nil
	}
	p := newLight("", features)
	p.byName = true
	return []part{p}
}

// newThermostat looks beside a climate's features too, where some definitions put the mode.
func newThermostat(climate expose, exposes []expose) part {
	features := slices.Clone(climate.Features)
	for _, e := range exposes {
		if e.Endpoint == climate.Endpoint {
			features = append(features, e)
		}
	}
	mode := find(features, "system_mode")
	return part{
		endpoint:    climate.Endpoint,
		temperature: find(features, "local_temperature").property(),
		heating:     find(features, occupiedSetpoint, currentSetpoint).property(),
		cooling:     find(features, "occupied_cooling_setpoint", "current_cooling_setpoint").property(),
		mode:        mode.property(),
		modes:       mode.Values,
	}
}

func thermostatsOf(exposes []expose) (parts []part) {
	for _, e := range exposes {
		if e.Type == "climate" && e.Features == nil {
			parts = append(parts, usualThermostat())
		} else if e.Type == "climate" {
			parts = append(parts, newThermostat(e, exposes))
		}
	}
	if parts != nil {
		return parts
	}
	loose := newThermostat(expose{}, exposes)
	loose.byName = true
	if cmp.Or(loose.temperature.name, loose.heating.name, loose.cooling.name, loose.mode.name) == "" {
		return nil
	}
	return []part{loose}
}

func readingsOf(exposes []expose) (readings []reading) {
	for _, e := range exposes {
		if e.Property != "" {
			readings = append(readings, reading{e.Property, e.Unit, e.Description})
		}
		readings = append(readings, readingsOf(e.Features)...)
	}
	return readings
}
