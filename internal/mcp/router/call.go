package router

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"comstar/internal/platform/logbatch"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/operation"
)

// Call runs the tool that has this name on /mcp. A tool's failure is in the
// result; the error is an *rpc.Error, as for a tool that does not exist.
func (r *Router) Call(ctx context.Context, call tool.Call) (tool.Result, error) {
	target, err := r.find(ctx, call)
	if err != nil {
		return nil, err
	}
	return r.run(ctx, target, call)
}

// CallProvider is Call for a tool under its own name, at the provider with this address.
func (r *Router) CallProvider(ctx context.Context, address string, call tool.Call) (tool.Result, error) {
	target, err := r.findAt(ctx, address, call)
	if err != nil {
		return nil, err
	}
	return r.run(ctx, target, call)
}

func (r *Router) find(ctx context.Context, call tool.Call) (route, error) {
	target, ok := r.resolve(call.Tool)
	if !ok {
		return route{}, r.noTool(ctx, "", call)
	}
	return target, nil
}

func (r *Router) findAt(ctx context.Context, address string, call tool.Call) (route, error) {
	r.mu.RLock()
	p := r.providers[address]
	r.mu.RUnlock()
	if p == nil {
		return route{}, r.noTool(ctx, address, call)
	}
	listing, listed := p.Find(call.Tool)
	if !listed && p.Kind != Hosted { // a hosted server knows its own tools best
		return route{}, r.noTool(ctx, string(p.ID), call)
	}
	return route{provider: p, listing: listing}, nil
}

func (r *Router) noTool(ctx context.Context, address string, call tool.Call) error {
	r.audit(ctx, address, call, "", time.Now(), "no_such_tool", "")
	return rpc.Errorf(mcp.INVALID_PARAMS, "there is no tool %.80q; `comstar tools` lists them", call.Tool)
}

// run is the path of every call.
func (r *Router) run(ctx context.Context, target route, call tool.Call) (result tool.Result, err error) {
	began := time.Now()
	call.Tool, call.Arguments = target.listing.Name, target.listing.Tidy(call.Arguments)
	result, err = r.admit(ctx, target, &call)
	outcome, problem := "ok", ""
	if refusal, ok := errors.AsType[*rpc.Error](err); ok && !rpc.Unsent(err) {
		outcome, problem, err = "error", refusal.Message, refusal
	} else if err != nil {
		fault := tool.Explain(err, target.listing.Traits)
		outcome, problem, result, err = string(fault.Code), fault.Message, fault.Result(), nil
	} else if fault := result.Fault(); fault != nil {
		outcome, problem = outcomeOf(fault.Code), fault.Message
	}
	call.Room = cmp.Or(call.Room, target.provider.Room)
	named := target.provider.RoomArguments[call.Tool].audited(call)
	if outcome == "ok" && target.listing.ReadOnly {
		ctx = logbatch.MayWait(ctx) // any other call's line is written before its answer
	}
	r.audit(ctx, string(target.provider.ID), call, named, began, outcome, problem)
	return result, err
}

func (r *Router) admit(ctx context.Context, target route, call *tool.Call) (tool.Result, error) {
	who, p, traits := call.Caller, target.provider, target.listing.Traits
	ctx, stopWatching := r.watched.add(ctx, who, target) // first, so that no change slips between it and the check
	defer stopWatching()
	policy := r.currentPolicy()
	if fault := cmp.Or(policy.check(who, target), checkRoomArgument(p, call)); fault != nil {
		return nil, fault
	}
	if p.Rooms != nil && call.Room == "" && !slices.Contains(p.NoRoom, call.Tool) {
		if fault := takeRoom(p, call); fault != nil {
			return nil, fault
		}
	}
	if !traits.Urgent {
		if !r.calls.take(who.Token, 1) {
			return nil, tool.Faultf(tool.Unavailable, "this token already has %d calls running", maxCalls).WithHint("wait for some to end")
		}
		defer r.calls.release(who.Token, 1)
	}
	ctx, cancel := context.WithTimeout(ctx, policy.budget(who, target))
	defer cancel()
	if r.Operations == nil || !p.journals(target.listing) {
		return p.Call(ctx, *call)
	}
	return r.Operations.DoTool(ctx, operation.Tool{
		Provider: string(p.ID), Room: cmp.Or(call.Room, p.Room), Listing: target.listing, Call: p.Call,
		Private: p.foreign() || traits.Private,
	}, *call)
}
