package bridge

import (
	"encoding/json"
	"net/http"

	"comstar/internal/mcp/hosted"
	"comstar/internal/mcp/router"
	"comstar/internal/platform/budget"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/terminal"
)

// providers are those in the bridge's configuration. They stand behind a
// router as on the hub, which has checked the caller's rooms and agent.
type providers struct {
	router *router.Router
	hosted *hosted.Group
	budget *budget.Account // of the whole bridge
	// private is hidden from children along with the data folder. Set it before openProviders.
	private []string
}

func (b *bridge) openProviders() error {
	names, err := router.LoadNames(nil, nil)
	if err != nil {
		return err
	}
	r := router.New(names, b.log)
	r.SetPolicy(router.Policy{BehindHub: true})
	b.providers.router = r
	b.providers.budget = budget.NewAccount(budget.Bridge)
	b.providers.hosted = hosted.NewGroup(hosted.Options{
		Data: b.data, Config: b.configFile, Private: b.providers.private, Router: r, Log: b.log, OnTerminal: true,
		Budget: b.providers.budget,
	})
	b.providers.hosted.Apply(b.config.Hosted)
	return nil
}

func (p providers) describe() (described []terminal.Provider) {
	all, _ := p.router.Providers()
	for _, provider := range all {
		entry := terminal.Provider{Alias: provider.ID.Alias(), Hosted: true, GuestAllowed: provider.GuestAllowed, Slow: provider.Slow}
		for _, listing := range provider.Tools {
			data, _ := json.Marshal(listing)
			entry.Tools = append(entry.Tools, data)
		}
		described = append(described, entry)
	}
	return described
}

func (p providers) handler(forward bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		all, _ := p.router.Providers()
		for _, provider := range all {
			if provider.ID.Alias() == r.PathValue("alias") {
				p.router.ServeAddress(w, r, caller.FromHeader(r.Header), string(provider.ID), forward)
				return
			}
		}
		http.NotFound(w, r)
	}
}
