package operator

import (
	"comstar/internal/journal"
	"comstar/internal/service"
	"comstar/internal/tool"
)

// The commands about services.
const (
	Services   Command[None, []service.Status]    = "services"
	Operations Command[int, []journal.Operation]  = "operations"
	Doubts     Command[None, []journal.Operation] = "reconcile/list"
	Resolve    Command[Resolution, None]          = "reconcile/resolve"
	RunSkill   Command[ToolCall, tool.Parts]      = "skill/run"
)

// A Resolution is a person's word on an unknown operation.
type Resolution struct {
	ID       string
	Happened bool
}
