package admin

import (
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/caller"
)

func (s *Service) Providers() []*router.Provider {
	providers, _ := s.hub.Router.Providers()
	return providers
}

func (s *Service) Permits(who caller.Caller, p *router.Provider) bool {
	return s.hub.Router.Permits(who, p)
}
