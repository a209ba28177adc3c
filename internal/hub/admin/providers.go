package admin

import (
	"context"
	"fmt"
	"strings"

	"comstar/internal/hub/vision"
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
)

func (s *Service) Providers() []*router.Provider {
	providers, _ := s.hub.Router.Providers()
	return providers
}

func (s *Service) Permits(who caller.Caller, p *router.Provider) bool {
	return s.hub.Router.Permits(who, p)
}

// ProviderHealth describes a provider to a person.
type ProviderHealth struct {
	Kind   string
	State  health.State // empty if there is nothing to check
	Detail string
}

// ProviderHealth asks a service's device, or the vision server, how it is. It starts no hosted server.
func (s *Service) ProviderHealth(ctx context.Context, p *router.Provider) ProviderHealth {
	const server = "hosted server"
	name := string(p.ID)
	if p.Room != "" {
		name = p.ID.Alias()
	}
	switch service := s.hub.Services.Service(p.Room, name); {
	case p.ID == terminal.ID:
		return s.roomsHealth()
	case p.ID == vision.ID:
		// The server's ping would not do: it succeeds while the face module is stopped.
		if _, err := s.Faces(ctx); err != nil {
			return ProviderHealth{"vision", health.Failed, err.Error()}
		}
		return ProviderHealth{"vision", health.OK, ""}
	case service != nil:
		status := service.Status(ctx)
		if !status.Healthy {
			return ProviderHealth{"service, " + status.Backend, health.Failed, status.Problem}
		}
		return ProviderHealth{"service, " + status.Backend, health.OK, status.Problem}
	case p.Room != "":
		if _, err := s.hub.Fleet.Terminal(p.Room); err != nil {
			return ProviderHealth{server, health.Failed, "its terminal is offline"}
		}
		return ProviderHealth{server, health.OK, "its terminal is online"}
	case p.Kind != router.Hosted:
		return ProviderHealth{"skill", "", "calls " + strings.Join(p.Aliases, ", ")}
	}
	leftOut := s.hub.Hosted.LeftOut(name)
	for _, h := range s.hub.Hosted.Health() {
		switch {
		case h.ID != name:
		case h.LastError != "":
			return ProviderHealth{server, health.Failed, h.LastError}
		case leftOut != "":
			return ProviderHealth{server, health.Warning, leftOut}
		case h.State == "running":
			return ProviderHealth{server, health.OK, "running"}
		}
	}
	return ProviderHealth{server, "", "idle until it is called"}
}

func (s *Service) roomsHealth() ProviderHealth {
	terminals, online, state := s.Terminals(), 0, health.OK
	if len(terminals) == 0 {
		return ProviderHealth{"rooms", health.Off, "no room yet"}
	}
	for _, t := range terminals {
		if t.Online {
			online++
		} else {
			state = health.Warning
		}
	}
	return ProviderHealth{"rooms", state, fmt.Sprintf("%d of %d online", online, len(terminals))}
}
