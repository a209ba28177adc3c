package home

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
)

// All is the room that stands for every light. Devices get it only from a caller who reaches every room.
const All = caller.AllRooms

// NarrowsAll reports whether a type of backend takes All as its caller's own rooms. Another might switch the whole house.
func NarrowsAll(service, backend string) bool {
	return service == Lights && slices.Contains([]string{"home_assistant", "mqtt", "gpio", "simulated"}, backend)
}

// ForAll reports whether a request for lights means every room that its caller reaches.
func ForAll(request driver.Request) bool {
	for _, field := range request.Method.Input {
		if strings.EqualFold(field.Name, "room") {
			room, _ := request.Arguments[field.Name].(string)
			key := caller.RoomKey(room)
			return key == All || (key == "" && len(request.Caller.Rooms) > 0)
		}
	}
	return false
}

// Reached returns those of the known room keys that the caller reaches, at least one.
func Reached(who caller.Caller, known []string) ([]string, error) {
	rooms := slices.DeleteFunc(slices.Clone(known), func(room string) bool { return !who.Reaches(room) })
	if len(rooms) == 0 {
		return nil, noLights(who.Rooms)
	}
	return rooms, nil
}

// emptyError says that a room is unknown, or has none of these devices.
type emptyError struct{ *tool.Fault }

func (e emptyError) Unwrap() error { return e.Fault }

// Empty marks a refusal as one that All passes over.
func Empty(refusal *tool.Fault) error { return emptyError{refusal} }

func noLights(rooms []string) error {
	return tool.Faultf(tool.InvalidParams, "there are no lights in %s", strings.Join(rooms, " or "))
}

// everyRoom is Devices whose lights are those of all the caller's rooms, whichever room is named.
type everyRoom struct {
	Devices
	rooms []string // none means the whole house
}

func (e everyRoom) SetLight(ctx context.Context, _ string, want Light) ([]string, error) {
	offline, missed, err := inEach(e.rooms, func(room string) ([]string, error) { return e.Devices.SetLight(ctx, room, want) })
	return append(slices.Concat(offline...), missed...), err
}

func (e everyRoom) Light(ctx context.Context, _ string) (merged Light, err error) {
	lights, missed, err := inEach(e.rooms, func(room string) (Light, error) { return e.Devices.Light(ctx, room) })
	for _, light := range lights {
		merged = merged.Merge(light)
	}
	if len(missed) > 0 && merged.State != "on" {
		return Light{}, tool.Faultf(tool.Unavailable, "the lights that answered are off, but those in %s did not", strings.Join(missed, " and ")).
			WithHint("ask for that room alone to see why")
	}
	return merged, err
}

// inEach asks the rooms side by side, so that a silent one holds up no other. It passes over those that have no lights.
// Rooms that refused are named in missed, unless all did.
func inEach[T any](rooms []string, ask func(room string) (T, error)) (answers []T, missed []string, err error) {
	if len(rooms) == 0 {
		answer, err := ask(All)
		return []T{answer}, nil, err
	}
	results, errs := make([]T, len(rooms)), make([]error, len(rooms))
	var asking sync.WaitGroup
	for i, room := range rooms {
		asking.Go(func() { results[i], errs[i] = ask(room) })
	}
	asking.Wait()
	refusal := noLights(rooms)
	for i, err := range errs {
		_, certain := errors.AsType[*tool.Fault](err)
		_, empty := errors.AsType[emptyError](err)
		switch {
		case err == nil:
			answers = append(answers, results[i])
		case !certain:
			return nil, nil, err
		case !empty:
			missed, refusal = append(missed, rooms[i]), err
		}
	}
	if answers == nil {
		return nil, nil, refusal
	}
	return answers, missed, nil
}
