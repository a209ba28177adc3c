package router

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
)

// A RoomArgument is how a tool is told which room to act in.
type RoomArgument struct {
	Name    string
	Default string
	// Audited is the argument that the audit line gives as the room. It is never a secret one.
	Audited string
	// NarrowsAll is set if the tool takes "all", or no room, as the rooms that its caller reaches.
	NarrowsAll bool
	// Lists has, by name, the list arguments whose items name rooms.
	Lists map[string]RoomArgument
}

// InRooms reports whether a call can be held to some rooms.
func (argument RoomArgument) InRooms() bool { return argument.Name != "" || argument.NarrowsAll }

// audited is the key of the room that a call names. Text that could be no room's name stays out
// of the log, and so does any but its own room in a spoken turn, since that is what someone said.
func (argument RoomArgument) audited(call tool.Call) string {
	if argument.Audited == "" {
		return ""
	}
	named := argument.Default
	if raw := rpc.Members(call.Arguments)[argument.Audited]; raw != nil {
		named = rpc.StartOf(rpc.Span(raw))
	}
	if caller.RoomKey(named) == caller.AllRooms {
		return caller.AllRooms
	}
	key, _ := caller.CheckRoom(named)
	if call.Caller.Here != "" && key != call.Caller.Here {
		return ""
	}
	return key
}

// inRooms reports whether a tool, or with no listing any of the provider's, belongs to a room.
func (t route) inRooms() bool {
	p := t.provider
	if p.Room != "" || p.Rooms != nil {
		return true
	}
	if t.listing.Name == "" {
		return slices.ContainsFunc(slices.Collect(maps.Values(p.RoomArguments)), RoomArgument.InRooms)
	}
	return p.RoomArguments[t.listing.Name].InRooms()
}

// checkRoomArgument holds a token with --rooms to them, whichever backend serves the tool.
func checkRoomArgument(p *Provider, call *tool.Call) *tool.Fault {
	if len(call.Caller.Rooms) == 0 {
		return nil
	}
	return p.RoomArguments[call.Tool].check(p, call.Caller, call.Arguments)
}

func (argument RoomArgument) check(p *Provider, who caller.Caller, object json.RawMessage) *tool.Fault {
	for name, inItem := range argument.Lists {
		var items []json.RawMessage
		_ = json.Unmarshal(rpc.Members(object)[name], &items) // the tool refuses what is no list
		for _, item := range items {
			if fault := inItem.check(p, who, item); fault != nil {
				return fault
			}
		}
	}
	if argument.Name == "" {
		return nil
	}
	named := argument.Default
	if raw := rpc.Members(object)[argument.Name]; raw != nil && json.Unmarshal(raw, &named) != nil {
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
