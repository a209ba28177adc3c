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

	"comstar/internal/hub/vision"
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/internal/service"
)

const probeTimeout = 3 * time.Second

var errNoProvider = errors.New("there is no such provider or tool; the configuration may have changed")

type provider struct {
	*router.Provider
	Kind      string
	State     health.State
	Detail    string
	LastError *router.Record
}

func (c *Console) providers(r *http.Request) (any, error) {
	all, _ := c.hub.Router.Providers()
	return c.describe(r.Context(), all), nil
}

// describe asks the services' devices and the vision server how they are. It starts no hosted server.
func (c *Console) describe(ctx context.Context, all []*router.Provider) []provider {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	online := map[string]bool{}
	for _, status := range c.hub.Fleet.List() {
		if status.Online {
			online[caller.RoomKey(status.Room)] = true
		}
	}
	views := make([]provider, len(all))
	var asking sync.WaitGroup
	for i, p := range all {
		v := &views[i]
		*v = provider{Provider: p, Kind: "hosted server", State: health.OK, LastError: c.recent.lastError(p)}
		switch s := c.service(p); {
		case p.ID == terminal.ID:
			paired := len(c.hub.Fleet.Keys())
			if v.Kind, v.Detail = "rooms", fmt.Sprintf("%d of %d online", len(online), paired); len(online) < paired {
				v.State = health.Warning
			} else if paired == 0 {
				v.State, v.Detail = health.Off, "no room yet"
			}
		case p.ID == vision.ID:
			v.Kind = "vision"
			asking.Go(func() {
				if err := c.hub.Vision().Probe(ctx); err != nil {
					v.State, v.Detail = health.Failed, err.Error()
				}
			})
		case s != nil:
			asking.Go(func() {
				status := s.Status(ctx)
				if v.Kind, v.Detail = "service, "+status.Backend, status.Problem; !status.Healthy {
					v.State = health.Failed
				}
			})
		case p.Room != "" && !online[p.Room]:
			v.State, v.Detail = health.Failed, "its terminal is offline"
		case p.Room != "":
			v.Detail = "its terminal is online"
		case p.Kind != router.Hosted:
			v.Kind, v.State, v.Detail = "skill", "", "calls "+strings.Join(p.Aliases, ", ")
		default:
			v.State, v.Detail = c.hostedState(string(p.ID))
		}
	}
	asking.Wait()
	return views
}

func (c *Console) service(p *router.Provider) *service.Service {
	if p.Room == "" {
		return c.hub.Services.Service("", string(p.ID))
	}
	return c.hub.Services.Service(p.Room, p.ID.Alias())
}

func (c *Console) hostedState(id string) (health.State, string) {
	for _, h := range c.hub.Hosted.Health() {
		if h.ID == id && h.LastError != "" {
			return health.Failed, clip(h.LastError, maxProblem)
		} else if h.ID == id && h.State == "running" {
			return health.OK, "running"
		}
	}
	return "", "idle until it is called"
}

type providerView struct {
	provider
	Forms []form
	Users []string // whose accounts it can act with
}

func (c *Console) find(address string) *router.Provider {
	all, _ := c.hub.Router.Providers()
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
		view.Users = c.hub.Accounts.Users()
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
			result.Notes = append(result.Notes, fmt.Sprintf("The answer also holds %.40s %.40s, which is not shown.", block.Type, block.MIMEType))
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
	listing, _ := p.Find(name)
	result, err := c.hub.Router.CallProvider(ctx, address, tool.Call{Caller: who, Tool: name, Arguments: p.Shown(listing).Arguments(texts)})
	parts := result.Parts()
	if fault := parts.Fault(); fault != nil {
		return parts, fault
	}
	return parts, err
}

// indented leaves alone what is not JSON, and what indenting could make huge.
func indented(text string) string {
	var out bytes.Buffer
	if strings.Count(text, "[")+strings.Count(text, "{") > 500 || len(text) > maxResult || json.Indent(&out, []byte(text), "", "  ") != nil {
		return text
	}
	return out.String()
}
