package hosted

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"sync"

	"comstar/internal/platform/child"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
)

// A provider serves one spec.
type provider struct {
	*scope
	id        string
	target    target
	group     *Group
	log       *slog.Logger
	transport *http.Transport // nil for a child
	attempted chan struct{}   // closed after the first attempt to get its catalog
	audiences *sync.Map       // by user, as instances are; a successor takes them over
	successor *provider       // what a reload has put in its place; set before its scope ends

	mu        sync.Mutex
	instances map[string]*instance // by user; "" serves everyone, or only lists tools

	saving        sync.Mutex
	catalog       catalog // written under saving and mu
	fresh         bool
	storedIsNewer bool // a later release stored the catalog, so this one keeps its own in memory
}

func (p *provider) instance(user string) *instance {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.instances[user] == nil {
		log := p.log
		if user != "" {
			log = log.With("user", user)
		}
		listeners, _ := p.audiences.LoadOrStore(user, &audience{})
		p.instances[user] = &instance{
			provider: p, user: user, audience: listeners.(*audience), log: log, backoff: child.Backoff{Max: maxBackoff},
		}
	}
	return p.instances[user]
}

// instanceFor returns the caller's own instance, or the shared one.
func (p *provider) instanceFor(who caller.Caller) (*instance, error) {
	switch {
	case p.target.problem != "":
		return nil, tool.Faultf(tool.Unavailable, "%s is not available: %s", p.id, p.target.problem).
			WithHint("fix that in comstar's environment, and restart it")
	case !p.target.perUser:
		return p.instance(""), nil
	case who.Guest || caller.Anonymous(who.User):
		return nil, tool.Faultf(tool.PermissionDenied, "%s acts in a user's own account, and a guest has none", p.id)
	case p.group.OnTerminal:
		return nil, tool.Faultf(tool.Unavailable, "%s has requires_tokens, and a terminal holds no accounts", p.id).
			WithHint("move its provider file to the hub")
	}
	return p.instance(who.User), nil
}

// reach adds the caller's account. A child whose account is gone is stopped.
func (p *provider) reach(who caller.Caller) (in *instance, account map[string]string, err error) {
	in, err = p.instanceFor(who)
	if err != nil || !p.target.perUser {
		return in, nil, err
	}
	account, err = p.group.Credentials.Env(who.User)
	if err != nil {
		in.retire()
		return nil, nil, tool.AsFault(err, tool.Unavailable)
	}
	return in, account, nil
}

func (p *provider) call(ctx context.Context, call tool.Call, traits tool.Traits) (tool.Result, error) {
	in, account, err := p.reach(call.Caller)
	if err != nil {
		return nil, err
	}
	if call.Arguments == nil || string(call.Arguments) == "null" {
		call.Arguments = json.RawMessage("{}")
	}
	if !json.Valid(call.Arguments) {
		return nil, tool.Faultf(tool.InvalidParams, "the arguments are not JSON")
	}
	arguments, err := p.adaptArguments(call, account)
	if err != nil {
		return nil, err
	}
	params := rpc.CallParams{Name: call.Tool, Arguments: arguments, Meta: rpc.Members(call.Params)["_meta"]}.JSON()
	result, err := in.ask(ctx, request{
		party: partyOf(call.Caller), account: account, method: "tools/call", params: params, notify: call.Notify,
	})
	if err != nil || !p.target.perUser || tool.Result(result).Fault() == nil {
		return tool.Result(result), err
	}
	blame, blamed := errors.AsType[*tool.Fault](p.group.Credentials.Explain(ctx, call.Caller.User, call.Tool))
	if !blamed {
		return p.target.adaptFailure(tool.Result(result)), nil
	}
	explained := *blame // other calls share it
	if !traits.ReadOnly {
		explained.Code = tool.DeviceError // the tool ran, and may have done part of its work
	}
	return explained.Result(), nil
}

func (p *provider) close() {
	p.stop()
	if p.transport != nil {
		p.transport.CloseIdleConnections()
	}
}
