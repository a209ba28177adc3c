package console

import (
	"fmt"
	"net/http"
	"slices"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/status"
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/health"
)

type provider struct {
	*router.Provider
	Health    admin.ProviderHealth
	LastError *router.Record
}

type providersView struct {
	Providers []provider
	Others    status.Report // the hub's problems that no provider shows
}

func (c *Console) providers(r *http.Request) (any, error) {
	view := providersView{Others: c.admin.HubHealth().Problems(), Providers: c.describe(r, c.admin.Providers())}
	for _, p := range view.Providers {
		view.Others = slices.DeleteFunc(view.Others, func(f health.Finding) bool { return slices.Contains(p.Health.Problems, f) })
	}
	return view, nil
}

// describe has stale checks run when a page is opened, but not each time that an open one is drawn again.
func (c *Console) describe(r *http.Request, all []*router.Provider) []provider {
	if r.Header.Get("Accept") != "text/event-stream" {
		c.admin.FreshenProviders(all)
	}
	views := make([]provider, len(all))
	for i, p := range all {
		views[i] = provider{p, c.admin.ProviderHealth(p), c.recent.lastError(p)}
	}
	return views
}

func (c *Console) checkProvider(r *http.Request) (outcome, error) {
	p := c.admin.Provider(r.PostFormValue("provider"))
	if p == nil {
		return outcome{}, errNoProvider
	}
	found, err := c.admin.CheckProvider(r.Context(), p)
	if err != nil {
		return outcome{}, err
	}
	if found.State == "" {
		return outcome{Text: "It could not be checked in full: " + found.Detail + "."}, nil
	}
	if found.Problems == nil {
		return outcome{Text: "It passed its check."}, nil
	}
	problem := found.Problems[0]
	return outcome{Failed: found.State == health.Failed, Text: clip(problem.Detail, maxProblem), Notes: []string{problem.Fix}}, nil
}

func (c *Console) checkAll(r *http.Request) (outcome, error) {
	found, err := c.admin.Doctor(r.Context())
	if err != nil {
		return outcome{}, err
	}
	problems := status.Report(found).Problems()
	return outcome{Text: fmt.Sprintf("Checked %d parts of the hub and its rooms. Problems: %d.", len(found), len(problems))}, nil
}
