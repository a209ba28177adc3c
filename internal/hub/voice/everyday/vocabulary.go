package everyday

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"comstar/internal/hub/voice/grammar"
)

const (
	commonRooms = "kitchen,living room,dining room,sitting room,lounge,den,bedroom,guest room,nursery,bathroom,hall,hallway," +
		"office,study,garage,garden,porch,basement,upstairs,downstairs"

	// notInNames are words that show a name to be something else: a negation, a list, a time, a setting, or no one place.
	// The service has the last word, since it refuses a name that it lacks.
	notInNames = "not no don't dont never but except and or nor if when unless until till while after before then than " +
		"a an the my our your his her their this that these those it them some any other others every all both same rest only half " +
		"in on off out up down at to of for from with by is are was were here there everywhere " +
		"second seconds minute minutes hour hours day days week weekend moment bit later soon future meantime " +
		"morning afternoon evening night tonight today tomorrow dark " +
		"light lights lamp lamps percent degrees brightness"
	maxNameWords = 4

	// lowest is the percentage that "minimum" stands for, and at which dimming stops.
	lowest = 5
)

func rules() grammar.Rules {
	all := grammar.Rules{
		"whatis":  "what's | what is",
		"set":     "set | change | turn | put",
		"bit":     "a bit | a little | a little bit | slightly",
		"percent": "percent | per cent",
		// A {room} is a known one. A {place} may be any, so it stands only where the rest says what kind of device is meant.
		"in": "{here} | in [the] {room} | in my {room} | in the {place} | {floor}",

		"switch":  "turn | switch | put | shut",
		"lights":  "[{all}] [the|my] [{name}] {lamp}",
		"terse":   "[{all}] [the] [{known}] {lamp}",
		"where":   "{everywhere} | <in>",
		"level":   "{percent} <percent> | {fraction} [brightness]",
		"heating": "[the] [{name}] (thermostat|heating|heat)",
		"degrees": "(degrees|degree) [{unit}] | {unit}",
	}
	maps.Copy(all, timerRules())
	return all
}

func slotsFor(keys []string) grammar.Slots {
	rooms := grammar.OneOf(Rooms(keys)...)
	name := grammar.Slot{Read: func(text string) string { return cmp.Or(rooms.Read(text), asName(text)) }}
	all := grammar.Slots{
		"room": rooms, "known": rooms, "name": name, "place": name,
		"here":       grammar.OneOf("here", "in here", "in this room", "in the room"),
		"floor":      grammar.OneOf("upstairs", "downstairs", "outside"),
		"everywhere": grammar.OneOf("everywhere", "in the house", "in the whole house", "in every room"),
		"all":        grammar.OneOf("all", "all of", "every"),
		"lamp":       grammar.OneOf("lights", "light", "lamps", "lamp"),
		"state":      grammar.OneOf("on", "off"),
		"way":        grammar.OneOf("up", "down"),
		"fraction":   grammar.OneOf("half", "full", "max", "maximum", "minimum"),
		"unit":       unitSlot(),
		"percent":    grammar.Number(0, 100),
		"target":     grammar.Number(0, 100),
		"points":     grammar.Number(1, 100),
		"step":       stepSlot(),
	}
	maps.Copy(all, timerSlots())
	return all
}

// Rooms gives, as they are said, the rooms with these keys and those that many houses have.
func Rooms(keys []string) []string {
	rooms := strings.Split(commonRooms, ",")
	for _, key := range keys {
		rooms = append(rooms, spoken(key))
	}
	return slices.Compact(slices.Sorted(slices.Values(rooms)))
}

func spoken(key string) string { return strings.ReplaceAll(key, "_", " ") }

// asName returns the text if it could name a room or a lamp.
func asName(text string) string {
	words := strings.Fields(text)
	reserved := func(word string) bool { return strings.Contains(" "+notInNames+" ", " "+word+" ") }
	if len(words) > maxNameWords || slices.ContainsFunc(words, reserved) || grammar.InDigits(text) != text {
		return ""
	}
	return text
}

// place is the one that was named after "in", or as a whole room. It is empty for "in here", and if none was.
func (r Request) place() string { return cmp.Or(r.said["room"], r.said["place"], r.said["floor"]) }

// signed gives the size as a step up or down.
func (r Request) signed(size float64) float64 {
	if r.said["way"] == "down" {
		return -size
	}
	return size
}

// percent is the level that was said, as a number or a word.
func (r Request) percent() int {
	if n, ok := r.said.Number("percent"); ok {
		return int(math.Round(n))
	}
	switch r.said["fraction"] {
	case "half":
		return 50
	case "minimum":
		return lowest
	}
	return 100
}

// points is the change that was said, or else the usual one. It is negative for down.
func (r Request) points(usual float64) int {
	size, ok := r.said.Number("points")
	if !ok {
		size = usual
	}
	return int(math.Round(r.signed(size)))
}
