package router

import (
	"slices"
	"strings"

	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/operation"
)

// A Provider is anything callable. It does not change once the router has it.
type Provider struct {
	ID   ID
	Kind Kind
	// Room is the key of the room whose terminal runs it; empty on the hub.
	Room string
	// Rooms is set when each call acts in one of several rooms. The router
	// gives such tools a room argument, and resolves it.
	Rooms Rooms
	// AllRooms names the tools that also take the room "all".
	AllRooms []string
	// NoRoom names the tools that take none.
	NoRoom []string
	// RoomArguments has, by tool, the room argument that it declares itself.
	RoomArguments map[string]RoomArgument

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

// A Kind is what stands behind a provider.
type Kind int

// The kinds.
const (
	Builtin        Kind = iota // the terminal's tools, and vision
	Service                    // journals its own side effects
	Skill                      // calls a service
	Hosted                     // someone else's server, which this program runs or reaches; it has Extras
	TerminalHosted             // the same on a terminal, as the hub sees it; it has an Upstream
)

// foreign reports whether the provider is someone else's server, whose arguments and results never reach the disk.
func (p *Provider) foreign() bool { return p.Kind == Hosted || p.Kind == TerminalHosted }

// portable is a listing for /mcp, where one tool that a model's API refuses would take every other with it.
func (p *Provider) portable(listing tool.Listing) tool.Listing {
	if !p.foreign() {
		return listing
	}
	listing, err := listing.Portable()
	listing.Unlisted = err != nil
	return listing
}

// journals reports whether the router puts a tool's calls through the journal.
func (p *Provider) journals(listing tool.Listing) bool {
	return p.Kind != Service && p.Kind != Skill && !listing.Repeatable() && !listing.Hears
}

// Rooms is a set of room keys.
type Rooms interface {
	Has(key string) bool
	Keys() []string
}

// Address is the provider's URL below /mcp/.
func (p *Provider) Address() string {
	if p.Room == "" {
		return string(p.ID)
	}
	return string(p.ID) + "/" + p.Room
}

// AnswersTo reports whether an allowlist entry means this provider.
func (p *Provider) AnswersTo(id string) bool {
	same := func(name string) bool { return strings.EqualFold(name, id) }
	return same(string(p.ID)) || slices.ContainsFunc(p.Aliases, same)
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

// Shown is one of the provider's listings as callers see it at its own URL. Someone else's server lists its own.
func (p *Provider) Shown(listing tool.Listing) tool.Listing {
	return p.withArguments(listing, p.Rooms != nil, !p.foreign())
}

// withArguments adds those that the router takes out of a call.
func (p *Provider) withArguments(listing tool.Listing, room, keys bool) tool.Listing {
	var fields []tool.Field
	if room && !slices.Contains(p.NoRoom, listing.Name) {
		fields = append(fields, roomArgument)
	}
	if keys && p.journals(listing) {
		fields = append(fields, operation.KeyField, operation.RepeatField)
	}
	if fields == nil {
		return listing
	}
	return listing.WithInput(fields...)
}
