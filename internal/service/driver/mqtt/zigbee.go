package mqtt

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"
	"strings"

	"comstar/internal/platform/broker"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver/home"
)

const (
	fullBrightness   = 254
	occupiedSetpoint = "occupied_heating_setpoint"
	currentSetpoint  = "current_heating_setpoint"
)

// A node is a device or a group, as the bridge lists it.
type node struct {
	Name       string  `json:"friendly_name"`
	Definition feature `json:"definition"`
}

type feature struct {
	Type, Property, Unit, Description string
	Values                            []any
	Min                               *float64 `json:"value_min"`
	Max                               *float64 `json:"value_max"`
	Exposes, Features                 []feature
}

// parseNodes keeps what it can of a list with odd entries.
func parseNodes(payload []byte) (nodes []node) {
	_ = json.Unmarshal(payload, &nodes)
	return nodes
}

// all lists the features below this one, at any depth.
func (f feature) all() (all []feature) {
	for _, child := range slices.Concat(f.Exposes, f.Features) {
		all = append(append(all, child), child.all()...)
	}
	return all
}

func (d *device) topic(name string) string { return d.BaseTopic + "/" + name }

func (d *device) feature(name, property string) feature {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, n := range d.paired {
		if n.Name != name {
			continue
		}
		for _, f := range n.Definition.all() {
			if f.Property == property {
				return f
			}
		}
	}
	return feature{}
}

// known names the devices that expose one of the types or, if the bridge has listed none, all that were heard.
func (d *device) known(types ...string) (names []string, listed bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.paired == nil {
		return d.heardNames(), false
	}
	for _, n := range d.paired {
		if slices.ContainsFunc(n.Definition.Exposes, func(f feature) bool { return slices.Contains(types, f.Type) }) {
			names = append(names, n.Name)
		}
	}
	for _, group := range d.groups {
		if d.service == home.Lights {
			names = append(names, group.Name)
		}
	}
	return names, true
}

// heardNames needs mu.
func (d *device) heardNames() (names []string) {
	for topic := range d.heard {
		if name, ours := strings.CutPrefix(topic, d.BaseTopic+"/"); ours && name != "bridge/state" {
			names = append(names, strings.TrimSuffix(name, "/availability"))
		}
	}
	return names
}

func (d *device) named(room string, types ...string) ([]string, error) {
	if len(d.Rooms) > 0 {
		entry, err := home.Find("room", room, d.Rooms)
		return entry.Value, err
	}
	known, listed := d.known(types...)
	name, err := home.Pick("room", room, known)
	if err != nil && !listed && broker.CheckTopic(room) == nil && !strings.Contains(room, "/") && room != "bridge" {
		return []string{room}, nil // only trying can tell
	}
	return []string{name}, err
}

// inRoom returns a room's devices, of which at least one is online.
func (d *device) inRoom(room string, types ...string) (online, offline []string, err error) {
	names, err := d.named(room, types...)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range names {
		err = d.available(d.topic(name) + "/availability")
		if err == nil {
			online = append(online, name)
		} else {
			offline = append(offline, name)
		}
	}
	if online == nil {
		return nil, nil, err
	}
	return online, offline, nil
}

// state is what lights and thermostats publish, and are told.
type state struct {
	State       string   `json:"state,omitempty"`
	Brightness  *float64 `json:"brightness,omitempty"`
	Temperature *float64 `json:"local_temperature,omitempty"`
	Occupied    *float64 `json:"occupied_heating_setpoint,omitempty"`
	Current     *float64 `json:"current_heating_setpoint,omitempty"`
	Mode        string   `json:"system_mode,omitempty"`
}

func parseState(payload []byte) (s state) {
	if json.Unmarshal(payload, &s) != nil {
		return state{}
	}
	return s
}

func (s state) light() home.Light { return home.NewLight(s.State, s.Brightness, fullBrightness) }

func (s state) thermostat() home.Thermostat {
	return home.Thermostat{Temperature: s.Temperature, Target: cmp.Or(s.Occupied, s.Current), Mode: s.Mode}
}

func (d *device) tell(name, verb string, payload []byte, matches func(state) bool) command {
	return command{d.topic(name) + "/" + verb, payload, d.topic(name), func(answer []byte) bool { return matches(parseState(answer)) }}
}

// tellLights sends every light in a room the same.
func (d *device) tellLights(
	ctx context.Context, room, verb string, payload []byte, matches func(state) bool,
) (answers [][]byte, offline []string, err error) {
	names, offline, err := d.inRoom(room, "light", "switch")
	if err != nil {
		return nil, nil, err
	}
	var commands []command
	for _, name := range names {
		commands = append(commands, d.tell(name, verb, payload, matches))
	}
	answers, err = d.exchange(ctx, commands...)
	return answers, offline, err
}

func (d *device) SetLight(ctx context.Context, room string, want home.Light) ([]string, error) {
	order := state{State: strings.ToUpper(want.State)}
	if want.Brightness > 0 {
		order.Brightness = new(math.Round(float64(want.Brightness) * fullBrightness / 100))
	}
	_, offline, err := d.tellLights(ctx, room, "set", encode(order), func(s state) bool { return s.light().Meets(want) })
	return offline, err
}

func (d *device) Light(ctx context.Context, room string) (light home.Light, err error) {
	answers, _, err := d.tellLights(ctx, room, "get", []byte(`{"state":""}`), func(s state) bool { return s.State != "" })
	for _, answer := range answers {
		light = light.Merge(parseState(answer).light())
	}
	return light, err
}

func (d *device) SetThermostat(ctx context.Context, room string, want home.Thermostat) ([]string, error) {
	names, offline, err := d.inRoom(room, "climate")
	if err != nil {
		return nil, err
	}
	var commands []command
	for _, name := range names {
		order, err := d.thermostatOrder(name, want)
		if err != nil {
			return nil, err
		}
		commands = append(commands, d.tell(name, "set", encode(order), func(s state) bool { return s.thermostat().Meets(want) }))
	}
	_, err = d.exchange(ctx, commands...)
	return offline, err
}

// thermostatOrder refuses what the model cannot do, since the bridge would only log that.
func (d *device) thermostatOrder(name string, want home.Thermostat) (state, error) {
	if want.Target == nil {
		if modes := d.feature(name, "system_mode").Values; modes != nil && !slices.Contains(modes, any(want.Mode)) {
			return state{}, tool.Faultf(tool.InvalidParams, "the modes of %s are %v", name, modes)
		}
		return state{Mode: want.Mode}, nil
	}
	order, setpoint := state{Occupied: want.Target}, d.feature(name, occupiedSetpoint)
	if setpoint.Property == "" {
		setpoint = d.feature(name, currentSetpoint)
		if last := parseState(d.latest(d.topic(name)).payload); setpoint.Property != "" || (last.Current != nil && last.Occupied == nil) {
			order = state{Current: want.Target}
		}
	}
	if setpoint.Min != nil && setpoint.Max != nil && (*want.Target < *setpoint.Min || *want.Target > *setpoint.Max) {
		return state{}, tool.Faultf(tool.InvalidParams, "%s takes %g to %g", name, *setpoint.Min, *setpoint.Max)
	}
	return order, nil
}

// Thermostat asks only if it must: most run on batteries, and sleep.
func (d *device) Thermostat(ctx context.Context, room string) (home.Thermostat, error) {
	names, _, err := d.inRoom(room, "climate")
	if err != nil {
		return home.Thermostat{}, err
	}
	tells := func(s state) bool { return s.thermostat() != home.Thermostat{} }
	if last := parseState(d.latest(d.topic(names[0])).payload); tells(last) {
		return last.thermostat(), nil
	}
	answers, err := d.exchange(ctx, d.tell(names[0], "get", []byte(`{"local_temperature":""}`), tells))
	if err != nil {
		return home.Thermostat{}, err
	}
	return parseState(answers[0]).thermostat(), nil
}
