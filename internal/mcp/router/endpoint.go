package router

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"comstar/internal/platform/budget"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
)

// An endpoint is one URL as one caller sees it.
type endpoint struct {
	router   *Router
	who      caller.Caller
	provider *Provider // nil on /mcp
	room     string    // set when the URL names the room
}

// A refusal is the HTTP answer for a URL that is not the caller's.
type refusal struct {
	status int
	text   string
}

var (
	forbidden = &refusal{http.StatusForbidden, "this token may not use that provider or room"}
	notFound  = &refusal{http.StatusNotFound, "there is no such provider or room; /mcp serves every tool that this token may use"}
)

func (r *Router) endpoint(who caller.Caller, address string) (*endpoint, *refusal) {
	e := &endpoint{router: r, who: who}
	if address == "" {
		return e, nil
	}
	id, room, _ := strings.Cut(address, "/")
	room = caller.RoomKey(room)
	if room != "" && !who.Reaches(room) {
		return nil, forbidden
	}
	r.mu.RLock()
	e.provider = r.providers[id+"/"+room]
	if e.provider == nil {
		e.provider, e.room = r.providers[id], room
	}
	policy := r.policy
	r.mu.RUnlock() // before asking Rooms, whose owner may hold its own lock while it calls Replace
	switch p := e.provider; {
	case p == nil && (who.Guest || who.Agent != ""):
		return nil, forbidden
	case p == nil:
		return nil, notFound
	case policy.decide(who, route{provider: p}) == roomless:
		return nil, &refusal{http.StatusForbidden, roomlessFault(p, string(p.ID)).Error()}
	case !policy.permits(who, route{provider: p}):
		return nil, forbidden
	case e.room != "" && (p.Rooms == nil || !p.Rooms.Has(room)):
		return nil, notFound
	}
	return e, nil
}

// extras is nil unless the URL is a hosted server's.
func (e *endpoint) extras() rpc.Server {
	if e.provider == nil || e.provider.Kind != Hosted {
		return nil
	}
	return e.provider.Extras(e.who)
}

func (e *endpoint) Describe(ctx context.Context) (description rpc.Description) {
	if extras := e.extras(); extras != nil {
		description = extras.Describe(ctx)
	} else if e.provider == nil || !e.provider.foreign() {
		description.Instructions = e.instructions()
	}
	description.Capabilities = rpc.With(description.Capabilities, "tools", json.RawMessage(`{"listChanged":true}`))
	return description
}

func (e *endpoint) Handle(ctx context.Context, request *rpc.Request, notify rpc.Notify) (json.RawMessage, error) {
	switch extras := e.extras(); {
	case request.Method == "tools/list":
		return e.listTools(ctx)
	case request.Method == "tools/call":
		result, err := e.call(ctx, tool.Call{
			Caller: e.who, Tool: request.Name, Room: e.room, Arguments: request.Arguments, Params: request.Params, Notify: notify,
		})
		return json.RawMessage(covered(ctx, result)), err
	case extras != nil:
		ctx, cancel := context.WithTimeout(ctx, e.router.currentPolicy().budget(e.who, route{provider: e.provider}))
		defer cancel()
		return extras.Handle(ctx, request, notify)
	}
	return nil, rpc.NoMethod(request.Method)
}

// covered returns the result if the budget has room for it until it is read, and otherwise says that it is lost.
func covered(ctx context.Context, result tool.Result) tool.Result {
	if budget.Cover(ctx, len(result)) == nil {
		return result
	}
	if fault := result.Fault(); fault != nil {
		return tool.Faultf(cmp.Or(fault.Code, tool.DeviceError), "%.1000s", fault.Message).WithEffect(fault.Effect).Result()
	}
	return tool.Explain(rpc.ErrNoRoom, tool.Traits{}).Result()
}

// listTools takes room before it makes the list, which a few hosted servers can make large.
func (e *endpoint) listTools(ctx context.Context) (json.RawMessage, error) {
	hold, err := budget.Work(ctx, min(3*e.listSize(), budget.MaxWeight))
	if err != nil {
		return nil, tool.Faultf(tool.Unavailable, "there is no room for the tool list: %s", err).
			WithHint("read the open results, and ask again")
	}
	list := tool.ListResult(e.entries())
	hold.Shrink(len(list))
	return list, nil
}

// listSize is about the length of the caller's list.
func (e *endpoint) listSize() (size int) {
	if e.provider != nil {
		for _, listing := range e.provider.Tools {
			size += listing.Size()
		}
		return size
	}
	r := e.router
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, name := range r.permittedNames(e.who) {
		size += r.routes[name].listing.Size()
	}
	return size
}

func (e *endpoint) entries() []json.RawMessage {
	if e.provider == nil {
		return e.router.entries(e.who)
	}
	entries, policy := []json.RawMessage{}, e.router.currentPolicy()
	for _, listing := range e.provider.Tools {
		target := route{provider: e.provider, listing: listing}
		if policy.permits(e.who, target) {
			p := e.provider
			entries = append(entries, p.withArguments(listing, p.Rooms != nil && e.room == "", !p.foreign()).JSON())
		}
	}
	return entries
}

func (e *endpoint) call(ctx context.Context, call tool.Call) (tool.Result, error) {
	target, err := e.find(ctx, call)
	if err != nil {
		return nil, err
	}
	result, err := e.router.run(ctx, target, call)
	if err == nil && target.listing.Picture {
		result = result.WithoutStructure()
	}
	return result, err
}

func (e *endpoint) find(ctx context.Context, call tool.Call) (route, error) {
	if e.provider == nil {
		return e.router.find(ctx, call)
	}
	return e.router.findAt(ctx, e.provider.Address(), call)
}

func (e *endpoint) Listen(ctx context.Context, resources []string, notify rpc.Notify) {
	ctx, cancel := context.WithCancel(ctx)
	var hosted sync.WaitGroup
	defer hosted.Wait()
	defer cancel()
	if extras := e.extras(); extras != nil {
		hosted.Go(func() { extras.Listen(ctx, resources, notify) })
	}
	for changed := e.router.changed.Next(); ; {
		select {
		case <-changed:
			changed = e.router.changed.Next()
		case <-ctx.Done():
			return
		}
		notify(mcp.MethodNotificationToolsListChanged, nil)
	}
}
