package mqtt

import (
	"context"
	"encoding/json"
	"math"
	"strings"

	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver/home"
)

const usualFullBrightness = 254

func (p part) fullBrightness() float64 {
	if p.brightness.max == nil || *p.brightness.max <= 0 {
		return usualFullBrightness
	}
	return *p.brightness.max
}

// light has no State unless the report has this part's.
func (p part) light(r report) home.Light {
	state := string(r[p.state.name])
	switch {
	case strings.EqualFold(state, p.on):
		return home.NewLight("on", r.number(p.brightness), p.fullBrightness())
	case strings.EqualFold(state, p.off):
		return home.Light{State: "off"}
	}
	return home.Light{}
}

// lightOrder returns what to send, and the nearest to want that the part can reach.
func (p part) lightOrder(want home.Light) (values order, nearest home.Light) {
	if want.State == "off" {
		return order{{p.state.name, json.RawMessage(p.off)}}, want
	}
	values = order{{p.state.name, json.RawMessage(p.on)}}
	if want.Brightness == 0 || !p.brightness.settable {
		return values, home.Light{State: "on"}
	}
	level := max(math.Round(float64(want.Brightness)*p.fullBrightness()/100), 1) // 0 would be off
	level = p.brightness.nearest(level)
	values = append(values, member{p.brightness.name, level})
	return values, home.NewLight("on", &level, p.fullBrightness())
}

func (d *device) SetLight(ctx context.Context, room string, want home.Light) ([]string, error) {
	targets, offline, err := d.inRoom(room)
	if err != nil {
		return nil, err
	}
	var commands []command
	for _, t := range targets {
		if !t.state.settable {
			return nil, tool.Faultf(tool.InvalidParams, "%s reports its state, but cannot be switched", t).
				WithHint("leave it out of the backend's rooms")
		}
		values, nearest := t.lightOrder(want)
		commands = append(commands, d.tell(t, "set", values, func(r report) bool { return t.light(r).Meets(nearest) }))
	}
	_, err = d.exchange(ctx, commands...)
	return offline, err
}

func (d *device) Light(ctx context.Context, room string) (light home.Light, err error) {
	targets, _, err := d.inRoom(room)
	if err != nil {
		return light, err
	}
	var asked, silent []target
	var commands []command
	for _, t := range targets {
		last := t.light(d.lastReport(t))
		switch {
		case last.State != "" && (t.followed || !t.state.askable):
			light = light.Merge(last)
		case t.state.askable:
			asked = append(asked, t)
			commands = append(commands, d.tell(t, "get", order{{t.state.name, ""}}, func(r report) bool { return t.light(r).State != "" }))
		default:
			silent = append(silent, t)
		}
	}
	answers, err := d.exchange(ctx, commands...)
	if err != nil {
		return home.Light{}, err
	}
	for i, answer := range answers {
		light = light.Merge(asked[i].light(members(answer)))
	}
	if silent != nil && light.State != "on" { // it may be the one that is on
		return home.Light{}, unheard(silent[0])
	}
	return light, nil
}
