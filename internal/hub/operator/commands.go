package operator

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"comstar/internal/hub/access"
	"comstar/internal/hub/admin"
	"comstar/internal/hub/connect"
	"comstar/internal/hub/fleet"
	"comstar/internal/hub/google"
	"comstar/internal/hub/routine"
	"comstar/internal/hub/vision"
	"comstar/internal/platform/footprint"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/internal/service"
	"comstar/internal/service/journal"
	"comstar/tunnel"
)

// Each of these calls the method of [admin.Service] that has its name.
const (
	Invite         Command[admin.Invitation, admin.Ticket] = "invite"
	Approve        Command[admin.Approval, fleet.Approved] = "approve"
	Waiting        Command[None, []tunnel.Waiting]         = "waiting"
	Tickets        Command[None, []fleet.Ticket]           = "ticket/list"
	WithdrawTicket Command[string, None]                   = "ticket/withdraw"
	Terminals      Command[None, []fleet.Status]           = "terminals"
	Unpair         Command[string, None]                   = "unpair"
	Rename         Command[admin.Renaming, admin.Renamed]  = "rename"
	Logs           Command[admin.RoomLog, terminal.Log]    = "logs"

	RoomSettings       Command[string, terminal.Settings]            = "room/settings"
	ChangeRoomSettings Command[admin.RoomChange, []terminal.Setting] = "room/change"
	TestSound          Command[string, None]                         = "room/test-sound"
	MicLevel           Command[string, terminal.MicLevel]            = "room/mic-level"

	Update Command[admin.RoomUpdate, terminal.UpdateStatus] = "update"
	Backup Command[None, []byte]                            = "backup"

	Connect            Command[admin.Connection, connect.Setup]    = "token/for-client"
	CreateToken        Command[admin.TokenRequest, admin.NewToken] = "token/issue"
	CreateMetricsToken Command[admin.TokenRequest, admin.NewToken] = "token/for-metrics"
	Tokens             Command[None, []access.Token]               = "token/list"
	RevokeToken        Command[string, None]                       = "token/revoke"

	EnrolFace      Command[vision.Enrolment, string] = "face/enroll"
	Faces          Command[None, []string]           = "face/list"
	DeleteFace     Command[string, None]             = "face/delete"
	LinkGoogle     Command[admin.GoogleLink, None]   = "google/link"
	UnlinkGoogle   Command[string, None]             = "google/unlink"
	GoogleAccounts Command[None, []google.Account]   = "google/list"

	Tools             Command[None, []tool.Listing]            = "tools"
	Call              Command[admin.ToolCall, json.RawMessage] = "call"
	RunSkill          Command[admin.ToolCall, json.RawMessage] = "skill/run"
	Services          Command[None, []service.Status]          = "services"
	Operations        Command[int, []journal.Operation]        = "operations"
	UnknownOperations Command[None, []journal.Operation]       = "reconcile/list"
	Resolve           Command[admin.Resolution, None]          = "reconcile/resolve"

	Routines   Command[None, []routine.Status]        = "routine/list"
	RunRoutine Command[routine.Trial, routine.Firing] = "routine/run"
)

// These concern the hub's process, and only the socket offers them. Package hub handles all but Runtime.
const (
	Reload        Command[None, Reloaded]                       = "reload"
	ConfigPath    Command[None, string]                         = "config/path"
	StoreSecrets  Command[map[string]string, map[string]string] = "secrets/store"
	TryServer     Command[string, []health.Finding]             = "hosted/try"
	Doctor        Command[None, []health.Finding]               = "doctor"
	ConsoleLink   Command[None, Login]                          = "console/link"
	ConsoleLogOut Command[None, None]                           = "console/logout"
	Runtime       Command[None, footprint.Runtime]              = "runtime"
)

// Reloaded describes the configuration now in effect.
type Reloaded struct {
	Summary  string
	Warnings []string
}

// A Login is a link that logs one browser in.
type Login struct {
	URL    string
	Life   time.Duration
	Advice []string // on reaching it from another machine
}

// Routes binds each command to its method.
func Routes(s *admin.Service) *http.ServeMux {
	mux := http.NewServeMux()
	Invite.Handle(mux, s.Invite)
	Approve.Handle(mux, s.Approve)
	Waiting.Handle(mux, getter(s.Waiting))
	Tickets.Handle(mux, getter(s.Tickets))
	WithdrawTicket.Handle(mux, noOutput(s.WithdrawTicket))
	Terminals.Handle(mux, getter(s.Terminals))
	Unpair.Handle(mux, noOutput(s.Unpair))
	Rename.Handle(mux, s.Rename)
	Logs.Handle(mux, s.Logs)
	RoomSettings.Handle(mux, s.RoomSettings)
	ChangeRoomSettings.Handle(mux, s.ChangeRoomSettings)
	TestSound.Handle(mux, noOutput(s.TestSound))
	MicLevel.Handle(mux, s.MicLevel)
	Update.Handle(mux, s.Update)
	Backup.Handle(mux, noInput(s.Backup))
	Connect.Handle(mux, s.Connect)
	CreateToken.Handle(mux, s.CreateToken)
	CreateMetricsToken.Handle(mux, s.CreateMetricsToken)
	Tokens.Handle(mux, getter(s.Tokens))
	RevokeToken.Handle(mux, noOutput(s.RevokeToken))
	EnrolFace.Handle(mux, s.EnrolFace)
	Faces.Handle(mux, noInput(s.Faces))
	DeleteFace.Handle(mux, noOutput(s.DeleteFace))
	LinkGoogle.Handle(mux, noOutput(s.LinkGoogle))
	UnlinkGoogle.Handle(mux, noOutput(s.UnlinkGoogle))
	GoogleAccounts.Handle(mux, getter(s.GoogleAccounts))
	Tools.Handle(mux, getter(s.Tools))
	Call.Handle(mux, s.Call)
	RunSkill.Handle(mux, s.RunSkill)
	Services.Handle(mux, noInput(s.Services))
	Doctor.Handle(mux, noInput(s.Doctor))
	Operations.Handle(mux, s.Operations)
	UnknownOperations.Handle(mux, noInput(s.UnknownOperations))
	Resolve.Handle(mux, noOutput(s.Resolve))
	Routines.Handle(mux, getter(s.Routines))
	RunRoutine.Handle(mux, s.RunRoutine)
	Runtime.Handle(mux, getter(footprint.Read))
	return mux
}

func getter[Out any](get func() Out) func(context.Context, None) (Out, error) {
	return func(context.Context, None) (Out, error) { return get(), nil }
}

func noInput[Out any](run func(context.Context) (Out, error)) func(context.Context, None) (Out, error) {
	return func(ctx context.Context, _ None) (Out, error) { return run(ctx) }
}

func noOutput[In any](run func(context.Context, In) error) func(context.Context, In) (None, error) {
	return func(ctx context.Context, in In) (None, error) { return None{}, run(ctx, in) }
}
