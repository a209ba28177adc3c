package operator

import (
	"time"

	"comstar/internal/access"
	"comstar/internal/fleet"
	"comstar/internal/tool"
)

// The commands.
const (
	Invite      Command[Invitation, Ticket]     = "invite"
	Terminals   Command[None, []fleet.Status]   = "terminals"
	Unpair      Command[string, None]           = "unpair"
	CreateToken Command[access.Grant, NewToken] = "token/create"
	Tokens      Command[None, []access.Token]   = "token/list"
	RevokeToken Command[string, None]           = "token/revoke"
	Tools       Command[None, []tool.Listing]   = "tools"
	Call        Command[ToolCall, tool.Parts]   = "call"
	Reload      Command[None, Reloaded]         = "reload"
)

// CreateMetricsToken takes a user. It is a command of its own so that an older hub refuses it, and makes no full token.
const CreateMetricsToken Command[string, NewToken] = "token/metrics"

// An Invitation asks for a ticket.
type Invitation struct {
	Room      string
	Addresses []string
	TTL       time.Duration
}

// A Ticket answers an Invitation.
type Ticket struct {
	Text      string
	Addresses []string
	Replaces  bool // the room already has a terminal
}

// A NewToken holds the only copy of a token's secret.
type NewToken struct {
	Token  access.Token
	Secret string
	URL    string
}

// A ToolCall has its arguments as they were typed.
type ToolCall struct {
	Tool      string
	Arguments map[string]string
}

// Reloaded describes the configuration now in effect.
type Reloaded struct {
	Summary  string
	Warnings []string
}
