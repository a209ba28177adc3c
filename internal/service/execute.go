package service

import (
	"context"
	"encoding/json"
	"time"

	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/journal"
)

// century bounds an age, which a clock that jumped can make overflow.
const century = 100 * 365 * 24 * time.Hour

// Describe adds a terminal's services to what it tells its hub.
func (r *Runtime) Describe(capabilities *terminal.Capabilities) {
	capabilities.Journal, capabilities.Run = r.journal.ID, r.run
	for _, s := range r.Services("") {
		capabilities.Services = append(capabilities.Services, terminal.Service{Source: s.Source, GuestAllowed: s.GuestAllowed})
	}
}

// Execute runs the hub's request on a terminal.
func (r *Runtime) Execute(ctx context.Context, run terminal.RunRequest) terminal.RunResult {
	s := r.Service("", run.Service)
	var m Method
	if s != nil {
		m, _ = s.Method(run.Method)
	}
	if m.Name == "" || run.Journal != r.journal.ID || m.SideEffect != (run.Key != "") || m.Idempotent != run.Idempotent {
		return terminal.RunResult{Fault: tool.Faultf(tool.Unavailable, "the terminal's services have just changed").WithHint("call again")}
	}
	arguments, err := m.Input.Check(run.Arguments)
	if err != nil {
		return terminal.RunResult{Fault: tool.AsFault(err, tool.InvalidParams)}
	}
	if run.WithinMs > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(run.WithinMs)*time.Millisecond)
		defer cancel()
	}
	o := intent{service: s, method: m, caller: run.Caller, arguments: arguments, key: run.Key, fromHub: true}.call(ctx)
	if o.Refusal != nil {
		return terminal.RunResult{Fault: o.Refusal}
	}
	if o.Answer != nil {
		o.Output = o.Answer
	}
	return resultOf(o.Operation)
}

func resultOf(op journal.Operation) terminal.RunResult {
	switch {
	case op.State == journal.Committed && op.Cause != "":
		return terminal.RunResult{Output: json.RawMessage(`"unfit"`)} // which the hub's check refuses in turn
	case op.State == journal.Committed:
		return terminal.RunResult{Output: op.Output}
	case op.State == journal.Failed:
		return terminal.RunResult{Fault: tool.Faultf(tool.Unavailable, "%s", op.Cause)}
	}
	return terminal.RunResult{Fault: tool.Faultf(tool.Unknown, "%s", op.Cause)}
}

// Withdraw serves terminal.WithdrawRoute.
func (r *Runtime) Withdraw(_ context.Context, key string) (bool, error) {
	return r.operations.Withdraw(key), nil
}

// OperationStatus says what became of a request. Having no record means "did not happen" only if the request was meant for
// this very run, since no file can show that it is not an older copy, and if the record cannot have expired.
func (r *Runtime) OperationStatus(_ context.Context, q terminal.StatusRequest) (terminal.RunResult, error) {
	unsure := resultOf(journal.Operation{State: journal.Unknown, Cause: "the terminal cannot tell"})
	if q.Journal != r.journal.ID || q.Key == "" {
		return unsure, nil
	}
	op, err := r.operations.Relayed(q.Key, func() (bool, error) {
		if q.Happened != nil || q.Run != r.run {
			return false, nil
		}
		// Twice the age allows for the hub's measure of it, which leaves out time that its clock missed.
		return r.journal.Remembers(2 * min(time.Duration(q.AgeMs), century/time.Millisecond) * time.Millisecond)
	})
	switch {
	case op == nil || op.State == journal.Pending:
		return unsure, err
	case op.State == journal.Unknown && q.Happened != nil:
		_, err := r.operations.Resolve(op.ID, *q.Happened)
		return unsure, err
	}
	answer := resultOf(*op)
	answer.Unbroken = true
	return answer, nil
}
