package console

import (
	"errors"
	"net/http"
	"time"

	"comstar/internal/mcp/router"
)

const probeTimeout = 3 * time.Second

var errNoProvider = errors.New("there is no such provider or tool; the configuration may have changed")

type providerView struct {
	provider
	Forms []form
}

func (c *Console) provider(r *http.Request) (any, error) {
	p := c.admin.Provider(r.URL.Query().Get("id"))
	if p == nil {
		return nil, errNoProvider
	}
	view := providerView{provider: c.describe(r, []*router.Provider{p})[0], Forms: c.forms(p)}
	return view, nil
}
