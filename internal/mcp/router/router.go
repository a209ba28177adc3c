// Package router stands in front of every provider, so that access, deadlines,
// limits and the audit log are written once. Follow a call from [Router.Serve]
// to [Router.Call].
package router

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"comstar/internal/platform/budget"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/roomid"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/operation"
)

// A Router holds the providers.
type Router struct {
	// Operations journals the side effects. Set it before the first call. It is nil on a terminal, whose hub journals for it.
	Operations *operation.Tracker
	// RoomIDs, if set before the first call, keeps a tool's name working after its room is renamed.
	RoomIDs *roomid.Table

	log       *slog.Logger
	names     *Names
	observers []func(Record)
	watched   watchedCalls
	inFlight  rpc.InFlight
	calls     quota
	streams   quota
	asks      quota
	arriving  quota
	requests  quota
	budgets   budget.Accounts
	changed   wakeup.Signal
	draining  context.Context
	drain     context.CancelFunc

	replacing sync.Mutex
	mu        sync.RWMutex
	policy    Policy
	groups    map[string]group
	providers map[string]*Provider       // by address
	routes    map[string]route           // by name on /mcp
	inRoom    map[string]map[string]bool // the names of each room's routes, and under "" the hub's
}

// A group is the providers that one owner gave, and the names of their tools.
type group struct {
	providers []*Provider
	routes    map[string]route
}

type route struct {
	provider *Provider
	listing  tool.Listing
	entry    func() json.RawMessage // in the list on /mcp, made once; set only in Router.routes
}

// New returns an empty router that writes its audit lines to log.
func New(names *Names, log *slog.Logger) *Router {
	r := &Router{log: log, names: names, groups: map[string]group{}, providers: map[string]*Provider{}, routes: map[string]route{}}
	r.inRoom = map[string]map[string]bool{}
	r.calls.limit, r.streams.limit = maxCalls, maxStreams
	r.asks.limit, r.arriving.limit, r.requests.limit = maxAsks, maxArriving, maxRequests
	r.draining, r.drain = context.WithCancel(context.Background())
	return r
}

// Replace makes these the owner's providers, in place of those it gave before.
// Calls in flight carry on with the old ones.
func (r *Router) Replace(owner string, providers ...*Provider) {
	r.replacing.Lock()
	defer r.replacing.Unlock()
	defer r.recheckCalls()
	if r.names.meet(providers) {
		r.renameRooms(providers[0].Room)
	}
	r.replace(owner, providers)
}

// renameRooms takes back the names that start like a new room's.
func (r *Router) renameRooms(room string) {
	for owner, g := range r.groups { // which change only under replacing
		if len(g.providers) > 0 && g.providers[0].Room != "" && strings.HasPrefix(roomPrefix(room), roomPrefix(g.providers[0].Room)) {
			r.replace(owner, g.providers)
		}
	}
}

func (r *Router) replace(owner string, providers []*Provider) {
	routes, err := r.names.assign(providers)
	if err != nil {
		r.log.Warn("new tools' names may not survive a restart; check the disk", "why", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	old := r.groups[owner]
	if len(old.providers)+len(providers) == 0 {
		return
	}
	for _, p := range old.providers {
		if r.providers[p.Address()] == p {
			delete(r.providers, p.Address())
		}
	}
	for name, gone := range old.routes {
		if r.routes[name].provider == gone.provider {
			r.dropRoute(name)
		}
	}
	r.groups[owner] = group{providers, routes}
	for _, p := range providers {
		r.providers[p.Address()] = p
	}
	for name, target := range routes {
		r.setRoute(name, target)
	}
	r.changed.Raise()
}

func (r *Router) setRoute(name string, target route) {
	r.dropRoute(name)
	room := target.provider.Room
	if r.inRoom[room] == nil {
		r.inRoom[room] = map[string]bool{}
	}
	target.entry = sync.OnceValue(func() json.RawMessage { return target.shown(name).JSON() })
	r.routes[name], r.inRoom[room][name] = target, true
}

func (r *Router) dropRoute(name string) {
	gone, found := r.routes[name]
	if !found {
		return
	}
	room := gone.provider.Room
	delete(r.routes, name)
	delete(r.inRoom[room], name)
	if len(r.inRoom[room]) == 0 {
		delete(r.inRoom, room)
	}
}

// permittedNames lists, in no order, the routes that the caller may use. It looks into no room that is out of reach. Hold mu.
func (r *Router) permittedNames(who caller.Caller) (names []string) {
	rooms := maps.Keys(r.inRoom)
	if len(who.Rooms) > 0 && !r.policy.BehindHub {
		reached := append([]string{""}, who.Rooms...)
		slices.Sort(reached)
		rooms = slices.Values(slices.Compact(reached))
	}
	for room := range rooms {
		for name := range r.inRoom[room] {
			if r.policy.permits(who, r.routes[name]) {
				names = append(names, name)
			}
		}
	}
	return names
}

// Provider is nil if none has the address.
func (r *Router) Provider(address string) *Provider {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.providers[address]
}

// Providers lists every provider by address, with a channel that closes when the list is out of date.
func (r *Router) Providers() ([]*Provider, <-chan struct{}) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	providers := make([]*Provider, 0, len(r.providers))
	for _, address := range slices.Sorted(maps.Keys(r.providers)) {
		providers = append(providers, r.providers[address])
	}
	return providers, r.changed.Next()
}

// Announce tells clients to list the tools again, as when what their tokens reach has changed.
func (r *Router) Announce() { r.changed.Raise() }

// Drain ends the notification streams, so that only calls keep a server from shutting down.
func (r *Router) Drain() { r.drain() }

// Tools lists what the caller may use, under the names that Call takes.
func (r *Router) Tools(who caller.Caller) []tool.Listing {
	return listed(r, who, route.shown)
}

// entries is Tools as JSON. It makes little garbage, which costs more the more rooms there are.
func (r *Router) entries(who caller.Caller) []json.RawMessage {
	return listed(r, who, func(target route, _ string) json.RawMessage { return target.entry() })
}

func listed[T any](r *Router, who caller.Caller, as func(target route, name string) T) []T {
	r.mu.RLock()
	defer r.mu.RUnlock()
	names := r.permittedNames(who)
	slices.Sort(names)
	list := make([]T, 0, len(names))
	for _, name := range names {
		if target := r.routes[name]; !target.listing.Unlisted {
			list = append(list, as(target, name))
		}
	}
	return list
}

// Lists reports whether Tools would include this name, without making that list.
func (r *Router) Lists(who caller.Caller, name string) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	route, found := r.routes[name]
	return found && r.policy.permits(who, route) && !route.listing.Unlisted
}

// Find returns the tool that has this name on /mcp, or had it before its room was renamed.
func (r *Router) Find(name string) (tool.Listing, bool) {
	target, ok := r.resolve(name)
	if !ok {
		return tool.Listing{}, false
	}
	if target.provider.Room != "" {
		name = cmp.Or(r.names.successor(name, r.RoomIDs), name)
	}
	return target.shown(name), true
}

// resolve also finds a tool of a hosted server that has not listed any yet, so that the caller learns why.
func (r *Router) resolve(name string) (target route, found bool) {
	r.mu.RLock()
	target, found = r.routes[name]
	r.mu.RUnlock()
	if found {
		return target, true
	}
	successor := r.names.successor(name, r.RoomIDs)
	r.mu.RLock()
	defer r.mu.RUnlock()
	if target, found = r.routes[successor]; found {
		return target, true
	}
	for _, p := range r.providers {
		if p.Kind != Hosted || len(p.Tools) > 0 {
			continue
		}
		if own, ok := strings.CutPrefix(name, p.prefix()); ok && (!found || len(own) < len(target.listing.Name)) {
			target, found = route{provider: p, listing: tool.Listing{Name: own}}, true
		}
	}
	return target, found
}

func (t route) shown(name string) tool.Listing {
	listing := t.provider.withArguments(t.listing, t.provider.Rooms != nil, true)
	listing.Name = name
	return listing
}
