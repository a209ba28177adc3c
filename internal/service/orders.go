package service

import (
	"context"
	"encoding/json"
	"time"

	"comstar/internal/caller"
	"comstar/internal/journal"
	"comstar/internal/terminal"
	"comstar/internal/tool"
)

// renounced is the fingerprint of a record that keeps a key from ever running.
const renounced = "renounced"

// century bounds an age, which a clock that jumped can make overflow.
const century = 100 * 365 * 24 * time.Hour

// Offer describes a terminal's services to its hub.
func (r *Runtime) Offer(offer *terminal.Offer) {
	offer.Journal = r.journal.ID
	for _, s := range r.Services("") {
		offer.Services = append(offer.Services, terminal.Service{Source: s.Source, GuestAllowed: s.GuestAllowed})
	}
}

// Obey runs the hub's order on a terminal.
func (r *Runtime) Obey(ctx context.Context, order terminal.Order) terminal.Verdict {
	s := r.Service("", order.Service)
	var m Method
	if s != nil {
		m, _ = s.Method(order.Method)
	}
	if m.Name == "" || order.Journal != r.journal.ID || m.SideEffect != (order.Key != "") || m.Idempotent != order.Idempotent {
		return terminal.Verdict{Fault: tool.Faultf(tool.Unavailable, "the terminal's services have just changed").WithHint("call again")}
	}
	arguments, err := m.Input.Check(order.Arguments)
	if err != nil {
		return terminal.Verdict{Fault: tool.AsFault(err, tool.InvalidParams)}
	}
	if order.WithinMs > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(order.WithinMs)*time.Millisecond)
		defer cancel()
	}
	who := caller.Caller{User: order.User, Guest: order.Guest}
	o := intent{service: s, method: m, caller: who, arguments: arguments, key: order.Key, fromHub: true}.call(ctx)
	if o.fault != nil {
		return terminal.Verdict{Fault: o.fault}
	}
	return verdict(o.Operation)
}

func verdict(op journal.Operation) terminal.Verdict {
	switch {
	case op.State == journal.Committed && op.Cause != "":
		return terminal.Verdict{Output: json.RawMessage(`"unfit"`)} // which the hub's check refuses in turn
	case op.State == journal.Committed:
		return terminal.Verdict{Output: op.Output}
	case op.State == journal.Failed:
		return terminal.Verdict{Fault: tool.Faultf(tool.Unavailable, "%s", op.Cause)}
	}
	return terminal.Verdict{Fault: tool.Faultf(tool.Unknown, "%s", op.Cause)}
}

// Testify says what became of an order. Having no record means "did not happen" only if this
// is the journal that the order was meant for, and the record cannot have expired.
func (r *Runtime) Testify(ctx context.Context, q terminal.Inquiry) (terminal.Verdict, error) {
	unsure := verdict(journal.Operation{State: journal.Unknown, Cause: "the terminal cannot tell"})
	if q.Journal != r.journal.ID || q.Key == "" {
		return unsure, nil
	}
	defer r.locks.hold(q.Key, "")()
	r.mu.Lock()
	running := r.byKeyName[q.Key] != nil
	r.mu.Unlock()
	op, err := r.journal.ByKey(q.Key)
	switch {
	case err != nil || running:
		return unsure, err
	case op != nil && op.State == journal.Unknown && q.Happened != nil:
		return unsure, r.Resolve(ctx, op.ID, *q.Happened)
	case op != nil:
		return verdict(*op), nil
	case q.Happened != nil:
		return unsure, nil
	}
	// Twice the age allows for the hub's measure of it, which leaves out time that its clock missed.
	if whole, err := r.journal.Remembers(2 * min(time.Duration(q.AgeMs), century/time.Millisecond) * time.Millisecond); !whole {
		return unsure, err
	}
	// The order may still be on its way, so the promise that it will not happen is written down.
	never := journal.Operation{
		ID: newID(), Key: q.Key, Arguments: json.RawMessage("{}"), Started: time.Now().UTC(),
		State: journal.Failed, Cause: "the order never arrived", Fingerprint: renounced,
	}
	if err := r.journal.Begin(never, q.Key); err != nil {
		return unsure, err
	}
	return verdict(never), nil
}
