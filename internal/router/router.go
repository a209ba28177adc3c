// Package router stands in front of every provider, so that access, deadlines,
// limits and the audit log are written once. Follow a call from [Router.Serve]
// to [Router.Call].
package router

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"

	"comstar/internal/caller"
	"comstar/internal/rpc"
	"comstar/internal/terminal"
	"comstar/internal/tool"
	"comstar/internal/wakeup"
)

// A Router holds the providers.
type Router struct {
	log      *slog.Logger
	inFlight rpc.InFlight
	calls    quota
	streams  quota
	changed  wakeup.Signal
	draining context.Context
	drain    context.CancelFunc

	mu        sync.RWMutex
	providers map[string]*Provider // by address
	routes    map[string]route     // by name on /mcp
}

type route struct {
	provider *Provider
	listing  tool.Listing
}

// New returns an empty router that writes its audit lines to log.
func New(log *slog.Logger) *Router {
	r := &Router{log: log, providers: map[string]*Provider{}, routes: map[string]route{}}
	r.calls.limit, r.streams.limit = maxCalls, maxStreams
	r.draining, r.drain = context.WithCancel(context.Background())
	return r
}

// Add makes a provider callable.
func (r *Router) Add(p *Provider) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.providers[p.address()] = p
	for _, listing := range p.Tools {
		r.routes[listing.Name] = route{p, listing}
	}
	r.changed.Raise()
}

// Drain ends the notification streams, so that only calls keep a server from shutting down.
func (r *Router) Drain() { r.drain() }

// Tools lists what the caller may use, under the names that Call takes.
func (r *Router) Tools(who caller.Caller) []tool.Listing {
	r.mu.RLock()
	defer r.mu.RUnlock()
	listings := []tool.Listing{}
	for name, route := range r.routes {
		if !r.permits(who, route.provider) {
			continue
		}
		listing := route.listing
		listing.Name = name
		if route.provider.Rooms != nil {
			listing = listing.WithInput(roomArgument)
		}
		listings = append(listings, listing)
	}
	slices.SortFunc(listings, func(a, b tool.Listing) int { return cmp.Compare(a.Name, b.Name) })
	return listings
}

// permits is the one access check.
func (r *Router) permits(who caller.Caller, p *Provider) bool {
	if who.Guest && (p.ID == terminal.ID || !p.GuestAllowed) {
		return false
	}
	return who.Agent == "" && (p.Room == "" || who.Reaches(p.Room))
}

// Find returns the tool that has this name on /mcp.
func (r *Router) Find(name string) (tool.Listing, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	target, ok := r.routes[name]
	if ok && target.provider.Rooms != nil {
		return target.listing.WithInput(roomArgument), true
	}
	return target.listing, ok
}
