package console

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"comstar/internal/mcp/router"
)

const probeTimeout = 3 * time.Second

var errNoProvider = errors.New("there is no such provider or tool; the configuration may have changed")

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
	view := providerView{provider: c.describe(r, []*router.Provider{p})[0], Forms: c.forms(p)}
	return view, nil
}
