package home

import (
	"cmp"
	"slices"
	"strings"

	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
)

const maxNamed = 50 // in an error

// Pick returns the known name that name stands for, by the rule for rooms. An empty name
// stands for the only one there is. Kind says what these are names of.
func Pick(kind, name string, known []string) (string, error) {
	if slices.Contains(known, name) {
		return name, nil
	}
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	alike := slices.DeleteFunc(slices.Clone(known), func(k string) bool { return name != "" && caller.RoomKey(k) != caller.RoomKey(name) })
	if len(alike) == 1 {
		return alike[0], nil
	}
	if len(known) > maxNamed {
		known = append(known[:maxNamed], "...")
	}
	list := cmp.Or(strings.Join(known, ", "), "none")
	if len(alike) > 1 {
		return "", tool.Faultf(tool.InvalidParams, "say exactly which %s; known: %s", kind, list)
	}
	return "", Empty(tool.Faultf(tool.InvalidParams, "there is no %s %.64q; known: %s", kind, name, list))
}

// Rooms is a backend's rooms section: each room's devices.
type Rooms = yamlfile.Entries[yamlfile.Names]

// CheckRooms reports empty and repeated rooms, and each device that check refuses.
func CheckRooms(rooms Rooms, check func(device string) error) {
	seen := map[string]bool{}
	for _, room := range rooms {
		key, err := caller.CheckRoom(room.Key)
		switch {
		case err != nil:
			room.At.Errorf("", "%s", err)
		case seen[key]:
			room.At.Errorf("", "the room %s is given twice", room.Key)
		case len(room.Value) == 0:
			room.At.Errorf("", "the room %s has no device", room.Key)
		}
		seen[key] = true
		for _, device := range room.Value {
			if err := check(device); err != nil {
				room.At.Errorf("", "%q: %s", device, err)
			}
		}
	}
}

// Find is Pick among a section's keys.
func Find[T any](kind, name string, entries yamlfile.Entries[T]) (yamlfile.Entry[T], error) {
	var known []string
	for _, entry := range entries {
		known = append(known, entry.Key)
	}
	name, err := Pick(kind, name, known)
	if err != nil {
		return yamlfile.Entry[T]{}, err
	}
	return entries[slices.Index(known, name)], nil
}

// OnlyFor reports each key that was written though it belongs to other services.
func OnlyFor(at yamlfile.At, applies bool, service string, keys ...string) {
	for _, key := range keys {
		if !applies && at.Has(key) {
			at.Errorf(key, "%s means nothing to %s", key, service)
		}
	}
}
