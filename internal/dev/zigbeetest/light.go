package zigbeetest

import (
	"math"
	"slices"
	"strings"

	"comstar/internal/protocol/tool"
)

// gangs are a device's lights and switches, one to a property. A light hides a switch that shares its property.
func gangs(d *device, counts *Counts) (gangs []expose) {
	for _, kind := range []string{"light", "switch"} {
		for _, e := range d.exposes {
			property := e.feature("state").Property
			switch {
			case e.Type != kind:
			case kind == "switch" && property != strings.TrimSuffix("state_"+e.Endpoint, "_"):
				counts.Settings++
			case slices.ContainsFunc(gangs, func(g expose) bool { return g.feature("state").Property == property }):
				counts.Twins++
			default:
				gangs = append(gangs, e)
			}
		}
	}
	return gangs
}

func checkLights(t trial, counts *Counts) {
	gangs := gangs(t.device, counts)
	if gangs == nil {
		t.refuses("set_state", values{"state": "off"}, tool.InvalidParams)
		return
	}
	for _, g := range gangs {
		checkGang(t.at(g), g)
		if g.Type == "light" {
			counts.Lights++
		} else {
			counts.Switches++
		}
		if state := g.feature("state"); !state.askable() || !t.device.converter(state.Property).Gets {
			counts.Unaskable++
		}
	}
	if slices.ContainsFunc(gangs, func(g expose) bool { return g.Endpoint == "" }) {
		return // the device's name has been tried
	}
	on, off := values{}, values{}
	for _, g := range gangs {
		state := g.feature("state")
		on[state.Property], off[state.Property] = state.On, state.Off
	}
	t.sets("set_state", values{"state": "on"}, on)
	t.sets("set_state", values{"state": "off"}, off)
}

// checkGang leaves it off.
func checkGang(t trial, g expose) {
	state, brightness := g.feature("state"), g.feature("brightness")
	t.device.change(state, state.On)
	if !state.askable() {
		t.refuses("get_state", nil, tool.Unavailable)
	} else if t.device.converter(state.Property).Gets { // if not, nothing could learn its state yet
		t.reads(values{"state": "on"})
	}
	t.sets("set_state", values{"state": "off"}, values{state.Property: state.Off})
	t.reads(values{"state": "off"})

	var reading values
	for _, percent := range []float64{100, 1, 40} {
		order := values{state.Property: state.On}
		reading = values{"state": "on"}
		if brightness.settable() {
			level := max(math.Round(brightness.Max*percent/100), brightness.Min, 1)
			order[brightness.Property], reading["brightness"] = level, math.Round(100*level/brightness.Max)
		}
		t.sets("set_state", values{"brightness": percent}, order)
		t.reads(reading)
	}
	t.sets("set_state", values{"brightness": 0}, values{state.Property: state.Off})
	t.sets("set_state", values{"state": "on"}, values{state.Property: state.On})
	t.reads(reading) // at its last level
	t.sets("set_state", values{"state": "off"}, values{state.Property: state.Off})
}
