package operator

import (
	"encoding/json"
	"time"

	"comstar/internal/hub/access"
	"comstar/internal/hub/connect"
	"comstar/internal/hub/fleet"
	"comstar/internal/hub/google"
	"comstar/internal/hub/vision"
	"comstar/internal/platform/footprint"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/internal/service"
	"comstar/internal/service/journal"
)

// The commands for terminals, tokens and tools.
const (
	Invite      Command[Invitation, Ticket]        = "invite"
	Terminals   Command[None, []fleet.Status]      = "terminals"
	Unpair      Command[string, None]              = "unpair"
	CreateToken Command[access.Grant, NewToken]    = "token/create"
	Tokens      Command[None, []access.Token]      = "token/list"
	RevokeToken Command[string, None]              = "token/revoke"
	Tools       Command[None, []tool.Listing]      = "tools"
	Call        Command[ToolCall, json.RawMessage] = "call"
	Reload      Command[None, Reloaded]            = "reload"
)

// CreateMetricsToken takes a user. It is a command of its own so that an older hub refuses it, and makes no full token.
const CreateMetricsToken Command[string, NewToken] = "token/metrics"

// The commands for unused tickets. WithdrawTicket takes an id.
const (
	Tickets        Command[None, []fleet.Ticket] = "ticket/list"
	WithdrawTicket Command[string, None]         = "ticket/withdraw"
)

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

// Connect makes a token for a client.
const Connect Command[Connection, connect.Setup] = "connect"

// A Connection names a client, and what it may reach.
type Connection struct {
	Client string
	Grant  access.Grant // with no user, the client's id is the user
	URL    string       // where the client finds the hub; optional
}

// The commands for the web console.
const (
	ConsoleLink   Command[None, Login] = "console/link"
	ConsoleLogOut Command[None, None]  = "console/logout"
)

// A Login is a link that logs one browser in.
type Login struct {
	URL    string
	Life   time.Duration
	Advice []string // on reaching it from another machine
}

// The commands for when something is wrong.
const (
	Doctor Command[None, []health.Finding] = "doctor"
	Logs   Command[RoomLog, terminal.Log]  = "logs"
)

// CheckLimit is how long the hub gives each check. It lets a terminal report its own that hang.
const CheckLimit = terminal.CheckLimit + 5*time.Second

// A RoomLog asks for the end of a terminal's log.
type RoomLog struct {
	Room  string
	Lines int
}

// The commands about services.
const (
	Services          Command[None, []service.Status]    = "services"
	Operations        Command[int, []journal.Operation]  = "operations"
	UnknownOperations Command[None, []journal.Operation] = "reconcile/list"
	Resolve           Command[Resolution, None]          = "reconcile/resolve"
	RunSkill          Command[ToolCall, json.RawMessage] = "skill/run"
)

// A Resolution is a person's word on an unknown operation.
type Resolution struct {
	ID       string
	Happened bool
}

// The commands on faces. EnrolFace answers the user id, and Faces lists them.
const (
	EnrolFace  Command[vision.Enrolment, string] = "face/enroll"
	Faces      Command[None, []string]           = "face/list"
	DeleteFace Command[string, None]             = "face/delete"
)

// The commands for Google accounts.
const (
	LinkGoogle     Command[GoogleLink, None]       = "google/link"
	UnlinkGoogle   Command[string, None]           = "google/unlink"
	GoogleAccounts Command[None, []google.Account] = "google/list"
)

// A GoogleLink gives the hub a user's new grant.
type GoogleLink struct {
	User  string
	Grant google.Grant
}

// Update passes one step of an update to a room's terminal.
const Update Command[RoomUpdate, terminal.UpdateStatus] = "update"

// A RoomUpdate is a step, and where it goes.
type RoomUpdate struct {
	Room string
	Step terminal.UpdateStep
}

// Backup answers with an archive of the hub's data, which the group's members could not read themselves.
const Backup Command[None, []byte] = "backup"

// Runtime answers with the hub's goroutines and heap.
const Runtime Command[None, footprint.Runtime] = "runtime"
