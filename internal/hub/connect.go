package hub

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"comstar/internal/hub/access"
	"comstar/internal/hub/connect"
	"comstar/internal/hub/hubdb"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/yamlfile"
)

// connect makes the token last, so that a refusal leaves none.
func (h *hub) connect(in operator.Connection, by hubdb.Source) (connect.Setup, error) {
	client, err := connect.Find(in.Client)
	if err != nil {
		return connect.Setup{}, err
	}
	site := h.listeners.site
	if in.URL != "" {
		public, err := connect.ParseURL(in.URL)
		if err != nil {
			return connect.Setup{}, err
		}
		if !h.listeners.origin.AnswersTo(public.Hostname()) {
			return connect.Setup{}, fmt.Errorf("the hub would refuse requests for %s; restart it with `--url %s`, or with COMSTAR_PUBLIC_URL set to that", public.Hostname(), public)
		}
		site.Public = public.String()
	}
	target := connect.Target{}
	target.URL, target.Advice = site.Reach(connect.LAN())
	if target.Program, err = os.Executable(); err != nil {
		return connect.Setup{}, fmt.Errorf("find the path of comstar: %w", err)
	}
	in.Grant.User = cmp.Or(in.Grant.User, client.ID)
	token, err := h.issue(access.Token{Grant: in.Grant, Client: client.ID, InURL: client.NeedsSecretURL()}, "/mcp", by)
	if err != nil {
		return connect.Setup{}, err
	}
	return client.Setup(target, token.Token, token.Secret), nil
}

// reach is the URL, with no path, that another machine should use. If there is none, advice gives the steps that make one.
func (h *hub) reach() (url string, advice []string) { return h.listeners.site.Reach(connect.LAN()) }

func (h *hub) createToken(_ context.Context, grant access.Grant) (operator.NewToken, error) {
	return h.issue(access.Token{Grant: grant}, "/mcp", hubdb.FromSocket)
}

func (h *hub) createMetricsToken(_ context.Context, user string) (operator.NewToken, error) {
	return h.issue(access.Token{Grant: access.Grant{User: user}, Metrics: true}, "/metrics", hubdb.FromSocket)
}

// issue makes a token that is to be sent to this path.
func (h *hub) issue(token access.Token, path string, by hubdb.Source) (operator.NewToken, error) {
	if token.Agent != "" {
		agent, ok := h.setup.Load().config.Agent(token.Agent)
		if !ok {
			return operator.NewToken{}, fmt.Errorf("there is no agent %q; add it to the overlay's agent_providers folder, then `comstar reload`", token.Agent)
		}
		token.Agent = strings.ToLower(agent.ID)
	}
	for _, name := range token.Allow {
		if err := h.checkProvider(strings.TrimSpace(name)); err != nil {
			return operator.NewToken{}, err
		}
	}
	token, secret, err := h.tokens.Create(token, by)
	url, _ := h.reach()
	return operator.NewToken{Token: token, Secret: secret, URL: url + path}, err
}

// checkProvider refuses a name that is no provider's id or alias.
func (h *hub) checkProvider(name string) error {
	providers, _ := h.router.Providers()
	var known []string
	for _, p := range providers {
		if p.AnswersTo(name) {
			return nil
		}
		known = append(known, string(p.ID))
		known = append(known, p.Aliases...)
	}
	return fmt.Errorf("there is no provider %.64q to allow; the nearest is %s", name, yamlfile.Nearest(name, known))
}
