package admin

import (
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/caller"
)

func (s *Service) Providers() []*router.Provider {
	providers, _ := s.hub.Router.Providers()
	return providers
}

// Provider is nil if none has the address.
func (s *Service) Provider(address string) *router.Provider { return s.hub.Router.Provider(address) }

func (s *Service) Permits(who caller.Caller, p *router.Provider) bool {
	return s.hub.Router.Permits(who, p)
}
