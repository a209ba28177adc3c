package everyday

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"comstar/internal/hub/voice/grammar"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver/home"
)

const dimStep = 25 // percentage points

func lightIntents() []intent {
	const by = " [<bit>|by {points} <percent>]"
	return []intent{
		{do: switchLights, patterns: []string{
			"<switch> {state} <lights> [<where>]",
			"(<switch>|i want|i'd like|can i have) <lights> [back] {state} [<where>]",
			"<switch> <lights> <where> [back] {state}",
			"(turn|switch) ({state} the {room}|the {room} {state})",
		}},
		{do: switchLights, terse: true, patterns: []string{"<terse> {state} [<where>]", "{lamp} <where> {state}"}},
		{do: switchLights, implies: grammar.Values{"state": "off"}, patterns: []string{
			"(kill|turn out|put out) <lights> [<where>]",
			"(turn|put) <lights> out [<where>]",
		}},
		{do: switchLights, implies: grammar.Values{"state": "off"}, terse: true, patterns: []string{"lights out"}},
		{do: setBrightness, patterns: []string{
			"(<set>|dim|brighten|lower|raise|turn on|turn {way}) <lights> [<where>] [on|{way}|brightness] (to|at) <level> [<where>]",
			"(set|dim|brighten) <lights> [<where>] to {percent}",
			"(set|dim|brighten) [the] {room} to <level>",
			"(set|change) the brightness [of <terse>|<in>] to (<level>|{percent})",
		}},
		{do: setBrightness, terse: true, patterns: []string{"(<terse>|brightness) [to|at] <level>"}},
		{do: adjustLights, patterns: []string{"turn {way} <lights> [<where>]" + by, "turn <lights> {way} [<where>]" + by}},
		{do: adjustLights, implies: grammar.Values{"way": "down"}, patterns: []string{
			"(dim|lower) <lights> [<where>]" + by,
			"dim the {room}" + by,
			"[make (it|<terse>|the {room})] [<bit>] (dimmer|darker) [<in>]",
		}},
		{do: adjustLights, implies: grammar.Values{"way": "up"}, patterns: []string{
			"(brighten|raise) <lights> [<where>]" + by,
			"brighten the {room}" + by,
			"[make (it|<terse>|the {room})] [<bit>] brighter [<in>]",
		}},
		{do: tellLights, patterns: []string{
			"(are|is) <lights> [still] {state} [<where>]",
			"(are|is) <lights> <where> [still] {state}",
			"<terse> {state} [<where>]",
		}},
	}
}

// A lighting is something that the service may know as a room.
type lighting struct {
	room    string
	subject string // of a sentence about it, with its verb
}

func roomLights(room string) lighting { return lighting{room, "The " + spoken(room) + " lights are"} }

func oneLamp(name string) lighting { return lighting{name, "The " + name + " is"} }

// lightings lists what the request may mean, the likeliest first. Only the service knows which of them there is.
func (r Request) lightings() []lighting {
	name, place, lamp := cmp.Or(r.said["name"], r.said["known"]), r.place(), r.said["lamp"]
	here := r.said["here"] != ""
	all := r.said["everywhere"] != "" || (r.said["all"] != "" && place == "" && !here)
	if name == "" && all {
		return []lighting{{caller.AllRooms, "All the lights are"}}
	}
	device := func(words ...string) lighting {
		full := strings.Join(append(words, cmp.Or(lamp, "lights")), " ")
		if strings.HasSuffix(full, "s") {
			return lighting{full, "The " + full + " are"}
		}
		return oneLamp(full)
	}
	switch {
	case name != "" && (place != "" || here): // part of a room, so the whole room would be too much
		return []lighting{device(cmp.Or(place, spoken(r.Here)), name)}
	case lamp == "lamp":
		room := cmp.Or(name, place, r.Here)
		return []lighting{device(spoken(room)), roomLights(room)}
	}
	room := cmp.Or(name, place, r.Here)
	return []lighting{roomLights(room), device(spoken(room))}
}

// withLights tries each of the lightings, until the service knows one.
func (r Request) withLights(try func(lighting) (string, error)) (string, error) {
	for _, l := range r.lightings() {
		if reply, err := try(l); !rejected(err) {
			return reply, err
		}
	}
	if cmp.Or(r.said["name"], r.said["known"], r.place()) == "" {
		return "", refuse("Sorry, I found no lights in here. Ask again with the name of a room.")
	}
	return "", refuse("Sorry, I found no lights by that name.")
}

func switchLights(ctx context.Context, r Request) (string, error) {
	return r.withLights(func(l lighting) (string, error) { return r.switchTo(ctx, l, r.said["state"]) })
}

func setBrightness(ctx context.Context, r Request) (string, error) {
	return r.withLights(func(l lighting) (string, error) { return r.dimTo(ctx, l, r.percent()) })
}

func adjustLights(ctx context.Context, r Request) (string, error) {
	step := r.points(dimStep)
	return r.withLights(func(l lighting) (string, error) {
		if l.room == caller.AllRooms { // one level for all would switch on those that are off
			return "", refuse("Sorry, I can only do that for one room at a time.")
		}
		now, err := call[home.Light](ctx, r, home.Lights, "get_state", tool.Values{"room": l.room})
		switch {
		case err != nil:
			return "", err
		case now.State == "off" && step < 0:
			return l.subject + " off.", nil
		case now.State == "off":
			return r.switchTo(ctx, l, "on")
		case now.Brightness == 0:
			return "", refuse("%s not dimmable.", l.subject)
		}
		return r.dimTo(ctx, l, min(max(now.Brightness+step, min(now.Brightness, lowest)), 100))
	})
}

func tellLights(ctx context.Context, r Request) (string, error) {
	return r.withLights(func(l lighting) (string, error) {
		now, err := call[home.Light](ctx, r, home.Lights, "get_state", tool.Values{"room": l.room})
		switch {
		case err != nil:
			return "", err
		case now.State == "":
			return "", ErrNoService
		case now.State == "on" && l.room == caller.AllRooms:
			return "At least one light is on.", nil
		}
		return fmt.Sprintf("%s %s.", l.subject, now.State), nil
	})
}

func (r Request) switchTo(ctx context.Context, l lighting, state string) (string, error) {
	return r.change(ctx, home.Lights, "set_state", tool.Values{"room": l.room, "state": state}, fmt.Sprintf("%s %s.", l.subject, state))
}

func (r Request) dimTo(ctx context.Context, l lighting, percent int) (string, error) {
	if percent == 0 {
		return r.switchTo(ctx, l, "off")
	}
	arguments := tool.Values{"room": l.room, "state": "on", "brightness": percent}
	return r.change(ctx, home.Lights, "set_state", arguments, fmt.Sprintf("%s set to %d percent.", l.subject, percent))
}
