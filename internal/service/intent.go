package service

import (
	"context"
	"encoding/json"

	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
	"comstar/internal/service/operation"
	"comstar/internal/service/schedule"
)

// An intent is one call to a method, with its arguments checked.
type intent struct {
	service       *Service
	method        Method
	caller        caller.Caller
	arguments     tool.Values
	key, repeatOf string
	// fromHub is set on a terminal. The key is then the hub's operation.
	fromHub bool
}

// owner is whose share of a queue the call takes. A terminal is told the user, and not the token.
func (in intent) owner() string {
	if in.fromHub {
		return in.caller.User
	}
	return in.caller.Token
}

func (in intent) call(ctx context.Context) operation.Outcome {
	s := in.service
	work := job{intent: in}
	work.deadline, _ = ctx.Deadline()
	if !in.method.SideEffect {
		return work.read(ctx)
	}
	call := operation.Call{
		User: in.caller.User, Service: s.Name, Room: s.Room, Method: in.method.Name, Key: in.key, RepeatOf: in.repeatOf,
		Shown: in.shownArguments(), Idempotent: in.method.Idempotent, Urgent: in.method.Priority == schedule.P0, Relayed: in.fromHub,
		Act: work.sideEffect, Ask: s.ask,
	}
	call.Arguments, _ = json.Marshal(in.arguments)
	if named, ok := s.driver.(driver.Named); ok {
		call.Device = named.Device()
	}
	return s.runtime.operations.Do(ctx, call)
}

// result is what an MCP client gets.
func (in intent) result(o operation.Outcome) (tool.Result, error) {
	switch fault := o.Fault(); {
	case fault == nil:
	case in.method.SideEffect:
		return nil, fault
	case o.Refusal != nil:
		return nil, o.Refusal
	default:
		return nil, tool.Faultf(tool.DeviceError, "%s", o.Cause)
	}
	output := o.Output
	if o.Answer != nil {
		output = o.Answer
	}
	if o.Replayed {
		return tool.Success(output, tool.Text(o.Note())), nil
	}
	return tool.Success(output), nil
}
