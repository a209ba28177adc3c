package router

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"comstar/internal/caller"
	"comstar/internal/rpc"
	"comstar/internal/tool"
)

// A RoomArgument is how a tool is told which room to act in.
type RoomArgument struct {
	// Name is empty if the tool itself keeps to its caller's rooms.
	Name    string
	Default string
	// NarrowsAll is set if the tool takes "all" as the rooms that its caller reaches.
	NarrowsAll bool
}

// inRooms reports whether a tool, or with no listing any of the provider's, belongs to a room.
func (t route) inRooms() bool {
	p := t.provider
	if p.Room != "" || p.Rooms != nil {
		return true
	}
	if t.listing.Name == "" {
		return len(p.RoomArguments) > 0
	}
	_, inRooms := p.RoomArguments[t.listing.Name]
	return inRooms
}

// checkRoomArgument holds a token with --rooms to them, whichever backend serves the tool.
func checkRoomArgument(p *Provider, call *tool.Call) *tool.Fault {
	who, argument := call.Caller, p.RoomArguments[call.Tool]
	if len(who.Rooms) == 0 || argument.Name == "" {
		return nil
	}
	named := argument.Default
	if raw := rpc.Members(call.Arguments)[argument.Name]; raw != nil && json.Unmarshal(raw, &named) != nil {
		return tool.Faultf(tool.InvalidParams, "%s takes the name of a room, as text", argument.Name)
	}
	key := caller.RoomKey(named)
	switch {
	case who.Reaches(key):
	case argument.NarrowsAll && (key == "" || key == caller.AllRooms):
	case key == "" && slices.ContainsFunc(who.Allow, p.AnswersTo):
	default:
		return tool.Faultf(tool.PermissionDenied, "this token is limited to some rooms").
			WithHint("give %s as one of %s", argument.Name, strings.Join(who.Rooms, ", "))
	}
	return nil
}

// pickRoom returns the room that a call means.
func (p *Provider) pickRoom(who caller.Caller, toolName, named string) (string, *tool.Fault) {
	key := cmp.Or(caller.RoomKey(named), who.Here)
	all := key == caller.AllRooms && slices.Contains(p.AllRooms, toolName)
	if key != "" && key != caller.AllRooms && !who.Reaches(key) {
		return "", tool.Faultf(tool.PermissionDenied, "this token does not reach the room %.64q", named)
	}
	if key != "" && p.Rooms.Has(key) {
		return key, nil
	}
	rooms := slices.DeleteFunc(slices.Clone(p.Rooms.Keys()), func(room string) bool { return !who.Reaches(room) })
	slices.Sort(rooms)
	switch {
	case len(rooms) == 0:
		return "", tool.Faultf(tool.Unavailable, "this token reaches no room with %s", p.ID).
			WithHint("`comstar terminals` lists the rooms, and `comstar invite ROOM` adds one")
	case all:
		return key, nil
	case len(rooms) == 1 && key == "":
		return rooms[0], nil
	case len(rooms) > 50:
		rooms = append(rooms[:50], "…")
	}
	return "", tool.Faultf(tool.InvalidParams, "room takes one of %s", strings.Join(rooms, ", "))
}

// takeRoom moves the room from the call's arguments to its Room.
func takeRoom(p *Provider, call *tool.Call) (fault *tool.Fault) {
	var named string
	if bytes.Contains(call.Arguments, []byte(`"room"`)) {
		arguments := rpc.Members(call.Arguments)
		if raw, ok := arguments["room"]; ok {
			if json.Unmarshal(raw, &named) != nil {
				return tool.Faultf(tool.InvalidParams, "room takes the name of a room, as text")
			}
			delete(arguments, "room")
			call.Arguments = rpc.Object(arguments)
		}
	}
	call.Room, fault = p.pickRoom(call.Caller, call.Tool, named)
	return fault
}
