package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"comstar/internal/hub/status"
	"comstar/internal/hub/vision"
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
)

// RoomHealth is what is known of the room with this key. It asks the terminal nothing.
func (s *Service) RoomHealth(room string) status.Room { return s.hub.Status.Room(room) }

// RereadRoom brings RoomHealth up to date.
func (s *Service) RereadRoom(ctx context.Context, room string) { s.hub.Status.Reread(ctx, room) }

// HealthChanged returns a channel that closes when the hub, a room or a provider may have changed. Take it before reading them.
func (s *Service) HealthChanged() <-chan struct{} { return s.hub.Status.Changed() }

// HubHealth is the findings that belong to no room.
func (s *Service) HubHealth() status.Report { return s.hub.Status.Review() }

// HubFailures counts the hub's own parts that have failed.
func (s *Service) HubFailures() (count int) {
	for _, f := range s.hub.Status.Hub() {
		if f.State == health.Failed {
			count++
		}
	}
	return count
}

// Sweep starts the hub's periodic checks that are due, in the background.
func (s *Service) Sweep() { s.hub.Status.Sweep() }

// Doctor tries every part of the hub and of each terminal for real.
func (s *Service) Doctor(ctx context.Context) ([]health.Finding, error) {
	return s.hub.Status.Examine(ctx), ctx.Err()
}

// FreshenProviders has their stale checks run in the background. It starts no hosted server.
func (s *Service) FreshenProviders(providers []*router.Provider) { s.hub.Status.Freshen(providers) }

// CheckProvider tries a provider for real, as Doctor would.
func (s *Service) CheckProvider(ctx context.Context, p *router.Provider) (ProviderHealth, error) {
	err := s.hub.Status.ExamineProvider(ctx, p)
	return s.ProviderHealth(p), err
}

// ProviderHealth describes a provider to a person.
type ProviderHealth struct {
	Kind      string
	State     health.State // empty if nothing is known
	Detail    string       // empty if there are problems
	Problems  status.Report
	Checkable bool // CheckProvider would try something
}

// ProviderHealth asks nothing of the provider.
func (s *Service) ProviderHealth(p *router.Provider) ProviderHealth {
	kind := "hosted server"
	switch service := s.hub.Services.Service(p.Room, p.ID.Alias()); {
	case p.ID == terminal.ID:
		return s.roomsHealth()
	case p.Kind == router.Skill:
		return ProviderHealth{Kind: "skill", Detail: "calls " + strings.Join(p.Aliases, ", ")}
	case p.ID == vision.ID:
		kind = "vision"
	case p.Kind == router.Service && service != nil:
		kind = "service, " + service.Backend()
	}
	found := s.hub.Status.Provider(p)
	h := ProviderHealth{Kind: kind, State: found.State(), Problems: found.Problems(), Checkable: true}
	unused := slices.IndexFunc(found, func(f health.Finding) bool { return f.State == health.Off })
	switch {
	case len(found) == 0:
		h.Detail = "not checked yet"
	case h.Problems != nil:
	case unused >= 0: // a terminal's camera, which may be dead for all that anyone knows
		f := found[unused]
		h.State, h.Detail = "", fmt.Sprintf("no failure seen, but the %s in %s is %s", f.Part, f.Room, f.Detail)
	default:
		h.Detail = found[0].Detail
	}
	return h
}

// roomsHealth only counts, since each room has a card of its own.
func (s *Service) roomsHealth() ProviderHealth {
	terminals := s.Terminals()
	if len(terminals) == 0 {
		return ProviderHealth{Kind: "rooms", State: health.Off, Detail: "no room yet"}
	}
	online, troubled := 0, 0
	for _, t := range terminals {
		if !t.Online {
			continue
		}
		online++
		if s.RoomHealth(caller.RoomKey(t.Room)).Parts.State().Bad() {
			troubled++
		}
	}
	h := ProviderHealth{Kind: "rooms", State: health.OK, Detail: fmt.Sprintf("%d of %d online", online, len(terminals))}
	if troubled > 0 {
		h.Detail += fmt.Sprintf(", %d with a problem", troubled)
	}
	if troubled > 0 || online < len(terminals) {
		h.State = health.Warning
	}
	return h
}
