package console

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"comstar/internal/hub/admin"
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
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
	Users []string // whose accounts it can act with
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
	view := providerView{provider: c.describe(r.Context(), []*router.Provider{p})[0]}
	if p.Personal {
		for _, account := range c.admin.GoogleAccounts() {
			if account.Problem == "" {
				view.Users = append(view.Users, account.User)
			}
		}
	}
	for _, listing := range p.Tools {
		view.Forms = append(view.Forms, formOf(p, listing))
	}
	return view, nil
}

// try calls a tool from its form.
func (c *Console) try(r *http.Request) (outcome, error) {
	who := asOperator()
	who.User = cmp.Or(r.PostFormValue("user"), who.User)
	began := time.Now()
	parts, err := c.call(r.Context(), who, r.PostFormValue("provider"), r.PostFormValue("tool"), argumentTexts(r))
	if err != nil {
		return outcome{}, err
	}
	result := outcome{Text: "It answered in " + took(time.Since(began)) + "."}
	if len(parts.Content) == 0 && parts.Structured != nil {
		parts.Content = []tool.Block{tool.Text(string(parts.Structured))}
	}
	for _, block := range parts.Content {
		switch {
		case block.Type == "text":
			result.Results = append(result.Results, clip(indented(block.Text), maxResult))
		case slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, block.MIMEType):
			result.Images = append(result.Images, dataURL(block.MIMEType, block.Data))
		default:
			result.Notes = append(result.Notes, fmt.Sprintf("The answer also holds %.40s %.40s, which is not shown.",
				block.Type, block.MIMEType))
		}
	}
	return result, nil
}

// call returns a tool's failure as its error.
func (c *Console) call(ctx context.Context, who caller.Caller, address, name string, texts map[string]string) (tool.Parts, error) {
	p := c.find(address)
	if p == nil {
		return tool.Parts{}, errNoProvider
	}
	result, err := c.admin.CallProvider(ctx, who, p, admin.ToolCall{Tool: name, Arguments: texts})
	parts := result.Parts()
	if fault := parts.Fault(); fault != nil {
		return parts, fault
	}
	return parts, err
}

// indented leaves alone what is not JSON, and what indenting could make huge.
func indented(text string) string {
	var out bytes.Buffer
	if strings.Count(text, "[")+strings.Count(text, "{") > 500 || len(text) > maxResult ||
		json.Indent(&out, []byte(text), "", "  ") != nil {
		return text
	}
	return out.String()
}
