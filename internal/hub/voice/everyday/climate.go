package everyday

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"comstar/internal/hub/voice/grammar"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver/home"
)

// A scale is a unit of temperature, with the targets that may be set by voice and the step of "warmer".
type scale struct {
	name              string
	least, most, step float64
}

func celsius() scale    { return scale{"celsius", 5, 32, 1} }
func fahrenheit() scale { return scale{"fahrenheit", 41, 90, 2} }

func climateIntents() []intent {
	const (
		dial = "(<heating>|the [{known}] temperature)"
		by   = " [<bit>|[by] {step} (degrees|degree)]"
	)
	return []intent{
		{do: setTemperature, patterns: []string{
			"(<set>|raise|lower|turn {way}) (" + dial + "|temperature) [<in>] [{way}] to {target} [<degrees>] [<in>]",
			"(set (it|[the] {room}) to|make it|set <heating> at) {target} <degrees> [<in>]", // with no unit, it might be a time
		}},
		{do: adjustTemperature, patterns: []string{
			"(turn|put) {way} " + dial + " [<in>]" + by,
			"(turn|put) " + dial + " {way} [<in>]" + by,
		}},
		{do: adjustTemperature, implies: grammar.Values{"way": "up"}, patterns: []string{
			"make (it|the {room}) [<bit>|{step} (degrees|degree)] (warmer|hotter) [<in>]",
			"(raise|increase) " + dial + " [<in>]" + by,
			"warm (it up|up the {room}|the {room} up) [<in>]" + by,
		}},
		{do: adjustTemperature, implies: grammar.Values{"way": "down"}, patterns: []string{
			"make (it|the {room}) [<bit>|{step} (degrees|degree)] (cooler|colder) [<in>]",
			"(lower|decrease|reduce) " + dial + " [<in>]" + by,
			"cool (it down|down the {room}|the {room} down) [<in>]" + by,
		}},
		{do: switchHeating, patterns: []string{
			"<switch> {state} the [{name}] (heating|heat) [<in>]",
			"<switch> the [{name}] (heating|heat) [back] {state} [<in>]",
		}},
		{do: tellTemperature, patterns: []string{
			"(<whatis>|tell me) the [{known}] temperature [{here}|inside|in [the] {room}]",
			"how (warm|hot|cold) is (it ({here}|inside|in [the] {room})|the {room})",
			"<whatis> <heating> set (to|at)",
		}},
	}
}

func unitSlot() grammar.Slot {
	names := map[string]string{"celsius": "celsius", "centigrade": "celsius", "c": "celsius", "fahrenheit": "fahrenheit", "f": "fahrenheit"}
	return grammar.Slot{Read: func(text string) string { return names[text] }}
}

// stepSlot takes a number of degrees, as in "two degrees" or "half a degree".
func stepSlot() grammar.Slot {
	number := grammar.Number(0.5, 10)
	return grammar.Slot{Read: func(text string) string {
		return cmp.Or(map[string]string{"a": "1", "half a": "0.5"}[text], number.Read(text))
	}}
}

// A thermostat is one that was found, as it then stood.
type thermostat struct {
	home.Thermostat
	room string // empty for the house's only one
}

// thermostat finds the one that was named. With no name it is this room's, or else the house's only one.
func (r Request) thermostat(ctx context.Context) (thermostat, error) {
	name := cmp.Or(r.said["name"], r.said["known"])
	if name != "" && (r.place() != "" || r.said["here"] != "") {
		return thermostat{}, refuse("Sorry, I am not sure which thermostat you mean.")
	}
	rooms, refusal := []string{r.Here, ""}, refuse("Sorry, I found no thermostat for this room. Ask again with the name of a room.")
	if named := cmp.Or(name, r.place()); named == "house" {
		rooms = []string{named, ""}
	} else if named != "" {
		rooms, refusal = []string{named}, refuse("Sorry, I found no thermostat there.")
	}
	for _, room := range rooms {
		found := thermostat{room: room}
		state, err := call[home.Thermostat](ctx, r, home.Thermostats, "get_state", found.with(tool.Values{}))
		if !rejected(err) {
			return thermostat{state, room}, err
		}
	}
	return thermostat{}, refusal
}

// with adds the room to a method's arguments.
func (t thermostat) with(arguments tool.Values) tool.Values {
	if t.room != "" {
		arguments["room"] = t.room
	}
	return arguments
}

// scale goes by the readings, since the service gives no unit: no room is kept above 40 °C or below 40 °F.
func (t thermostat) scale() (scale, error) {
	switch reading := cmp.Or(t.Target, t.Temperature); {
	case reading == nil:
		return scale{}, refuse("Sorry, the thermostat reports no temperature.")
	case *reading >= 40:
		return fahrenheit(), nil
	}
	return celsius(), nil
}

func setTemperature(ctx context.Context, r Request) (string, error) {
	t, err := r.thermostat(ctx)
	if err != nil {
		return "", err
	}
	own, err := t.scale()
	if err != nil {
		return "", err
	}
	target, _ := r.said.Number("target")
	switch unit := r.said["unit"]; {
	case unit == "" || unit == own.name:
	case own == celsius():
		target = math.Round((target-32)*5/9*2) / 2
	default:
		target = math.Round(target*9/5 + 32)
	}
	return r.aim(ctx, t, own, target)
}

func adjustTemperature(ctx context.Context, r Request) (string, error) {
	t, err := r.thermostat(ctx)
	if err != nil {
		return "", err
	}
	own, err := t.scale()
	if err != nil || t.Target == nil {
		return "", refuse("Sorry, the thermostat has no single target to change.")
	}
	step, ok := r.said.Number("step")
	if !ok {
		step = own.step
	}
	return r.aim(ctx, t, own, *t.Target+r.signed(step))
}

func (r Request) aim(ctx context.Context, t thermostat, own scale, target float64) (string, error) {
	target = tenths(target)
	if target < own.least || target > own.most {
		return "", refuse("Sorry, I only set the thermostat from %g to %g degrees.", own.least, own.most)
	}
	reply := fmt.Sprintf("The thermostat is set to %g degrees.", target)
	if t.Mode == "off" {
		reply += " It is switched off, though."
	}
	reply, err := r.change(ctx, home.Thermostats, "set_temperature", t.with(tool.Values{"temperature": target}), reply)
	if rejected(err) {
		return "", refuse("Sorry, the thermostat does not take %g degrees.", target)
	}
	return reply, err
}

func switchHeating(ctx context.Context, r Request) (string, error) {
	t, err := r.thermostat(ctx)
	if err != nil {
		return "", err
	}
	state, mode := r.said["state"], "heat"
	if state == "off" {
		mode = "off"
	}
	switch {
	case state == "on" && (t.Mode == "auto" || t.Mode == "heat_cool"): // "heat" would drop its schedule
		return "The thermostat is already on automatic.", nil
	case state == "off" && (t.Mode == "cool" || t.Mode == "dry" || t.Mode == "fan_only"):
		return "The heating is not on.", nil
	}
	reply, err := r.change(ctx, home.Thermostats, "set_mode", t.with(tool.Values{"mode": mode}), "The heating is "+state+".")
	if rejected(err) {
		return "", refuse("Sorry, the thermostat has no such mode.")
	}
	return reply, err
}

func tellTemperature(ctx context.Context, r Request) (string, error) {
	t, err := r.thermostat(ctx)
	switch {
	case err != nil:
		return "", err
	case t.Temperature != nil && t.Target != nil:
		return fmt.Sprintf("The thermostat reads %g degrees, and is set to %g.", tenths(*t.Temperature), tenths(*t.Target)), nil
	case t.Temperature != nil:
		return fmt.Sprintf("The thermostat reads %g degrees.", tenths(*t.Temperature)), nil
	case t.Target != nil:
		return fmt.Sprintf("The thermostat is set to %g degrees.", tenths(*t.Target)), nil
	}
	return "", refuse("Sorry, the thermostat reports no temperature.")
}

func tenths(degrees float64) float64 { return math.Round(degrees*10) / 10 }
