package console

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"comstar/internal/hub/admin"
	"comstar/internal/mcp/router"
)

const probeTimeout = 3 * time.Second

var errNoProvider = errors.New("there is no such provider or tool; the configuration may have changed")

type provider struct {
	*router.Provider
	Health    admin.ProviderHealth
	LastError *router.Record
}

func (c *Console) providers(r *http.Request) (any, error) {
	return c.describe(r.Context(), c.admin.Providers()), nil
}

func (c *Console) describe(ctx context.Context, all []*router.Provider) []provider {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	views := make([]provider, len(all))
	var asking sync.WaitGroup
	for i, p := range all {
		asking.Go(func() {
			views[i] = provider{p, c.admin.ProviderHealth(ctx, p), c.recent.lastError(p)}
			views[i].Health.Detail = clip(views[i].Health.Detail, maxProblem)
		})
	}
	asking.Wait()
	return views
}

type providerView struct {
	provider
	Forms []form
}

func (c *Console) find(address string) *router.Provider {
	all := c.admin.Providers()
	if i := slices.IndexFunc(all, func(p *router.Provider) bool { return p.Address() == address }); i >= 0 {
		return all[i]
	}
	return nil
}

func (c *Console) provider(r *http.Request) (any, error) {
	p := c.find(r.URL.Query().Get("id"))
	if p == nil {
		return nil, errNoProvider
	}
	view := providerView{provider: c.describe(r.Context(), []*router.Provider{p})[0], Forms: c.forms(p)}
	return view, nil
}
