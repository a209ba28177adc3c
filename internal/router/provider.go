package router

import (
	"cmp"
	"slices"
	"strings"

	"comstar/internal/caller"
	"comstar/internal/rpc"
	"comstar/internal/tool"
)

// A Provider is anything callable. It does not change once the router has it.
type Provider struct {
	ID string
	// Room is the key of the room whose terminal runs it; empty on the hub.
	Room string
	// Rooms is set when each call acts in one of several rooms. The router
	// gives such tools a room argument, and resolves it.
	Rooms Rooms
	// AllRooms names the tools that also take the room "all".
	AllRooms []string

	Tools []tool.Listing
	Call  tool.Func

	// Extras serves what a hosted server has besides tools, at its own URL:
	// its description, resources, prompts and notifications.
	Extras func(caller.Caller) rpc.Server
	// Upstream is set when the provider has an MCP endpoint of its own, to which its URL is forwarded.
	Upstream Upstream

	// Aliases are other ids by which an agent's allowlist may name it.
	Aliases      []string
	GuestAllowed bool
	Slow         bool
	// Personal is set when it acts with its caller's own account.
	Personal bool
	// Prefix replaces the provider's id in its tools' names on /mcp.
	Prefix string
	// OwnNames keeps the provider's id out of its tools' names on /mcp.
	OwnNames bool
}

// Rooms is a set of room keys.
type Rooms interface {
	Has(key string) bool
	Keys() []string
}

// Address is the provider's URL below /mcp/.
func (p *Provider) Address() string {
	if p.Room == "" {
		return p.ID
	}
	return p.ID + "/" + p.Room
}

// AnswersTo reports whether an allowlist entry means this provider.
func (p *Provider) AnswersTo(id string) bool {
	same := func(name string) bool { return strings.EqualFold(name, id) }
	return same(p.ID) || slices.ContainsFunc(p.Aliases, same)
}

// Find returns a bare listing for a tool that is not in the list.
func (p *Provider) Find(name string) (tool.Listing, bool) {
	if i := slices.IndexFunc(p.Tools, func(l tool.Listing) bool { return l.Name == name }); i >= 0 {
		return p.Tools[i], true
	}
	return tool.Listing{Name: name}, false
}

var roomArgument = tool.Field{
	Name: "room", Type: tool.String,
	Description: "The room to act in. It may be left out when there is only one.",
}

// Shown is one of the provider's listings as callers see it: with a room argument, if it takes one.
func (p *Provider) Shown(listing tool.Listing) tool.Listing {
	if p.Rooms != nil {
		return listing.WithInput(roomArgument)
	}
	return listing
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
