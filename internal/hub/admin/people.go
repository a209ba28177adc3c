package admin

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"comstar/internal/hub/access"
	"comstar/internal/hub/connect"
	"comstar/internal/hub/google"
	"comstar/internal/hub/vision"
	"comstar/internal/platform/yamlfile"
)

// A NewToken holds the only copy of a token's secret.
type NewToken struct {
	Token    access.Token
	Secret   string
	URL      string // where to send it
	Warnings []string
}

// A TokenRequest says what a new token may reach, and for how long.
type TokenRequest struct {
	access.Grant
	Expires access.Lifetime
}

func (s *Service) CreateToken(_ context.Context, in TokenRequest) (NewToken, error) {
	return s.issue(access.Token{Grant: in.Grant, Lifetime: in.Expires}, "/mcp")
}

// CreateMetricsToken makes a token that reaches only /metrics. Of the grant, it takes only the user.
func (s *Service) CreateMetricsToken(_ context.Context, in TokenRequest) (NewToken, error) {
	return s.issue(access.Token{Grant: access.Grant{User: in.User}, Metrics: true, Lifetime: in.Expires}, "/metrics")
}

func (s *Service) issue(token access.Token, path string) (NewToken, error) {
	if token.Agent != "" {
		agent, ok := s.hub.Config().Agent(token.Agent)
		if !ok {
			return NewToken{}, fmt.Errorf("there is no agent %q; add it to the overlay's agent_providers folder, then `comstar reload`",
				token.Agent)
		}
		token.Agent = strings.ToLower(agent.ID)
	}
	for _, name := range token.Allow {
		if err := s.checkProvider(strings.TrimSpace(name)); err != nil {
			return NewToken{}, err
		}
	}
	token, secret, err := s.hub.Tokens.Create(token, s.source)
	url, _ := s.hub.Site.Reach(connect.LAN())
	return NewToken{Token: token, Secret: secret, URL: url + path, Warnings: s.roomWarnings(token.Rooms)}, err
}

// checkProvider refuses a name that is no provider's id or alias.
func (s *Service) checkProvider(name string) error {
	var known []string
	for _, p := range s.Providers() {
		if p.AnswersTo(name) {
			return nil
		}
		known = append(known, string(p.ID))
		known = append(known, p.Aliases...)
	}
	return fmt.Errorf("there is no provider %.64q to allow; the nearest is %s", name, yamlfile.Nearest(name, known))
}

// A Connection names a client, and what it may reach.
type Connection struct {
	Client  string
	Grant   access.Grant // with no user, the client's id is the user
	Expires access.Lifetime
	URL     string // where the client finds the hub; optional
}

// Connect makes a token for a client, and says what to paste into it. If it fails, no token was made.
func (s *Service) Connect(_ context.Context, in Connection) (connect.Setup, error) {
	client, err := connect.Find(in.Client)
	if err != nil {
		return connect.Setup{}, err
	}
	site := s.hub.Site
	if in.URL != "" {
		public, err := connect.ParseURL(in.URL)
		if err != nil {
			return connect.Setup{}, err
		}
		if !s.hub.Origin.AnswersTo(public.Hostname()) {
			return connect.Setup{}, fmt.Errorf("the hub would refuse requests for %s; "+
				"restart it with `--url %s`, or with COMSTAR_PUBLIC_URL set to that", public.Hostname(), public)
		}
		site.Public = public.String()
	}
	program, err := os.Executable()
	if err != nil {
		return connect.Setup{}, fmt.Errorf("find the path of comstar: %w", err)
	}
	in.Grant.User = cmp.Or(in.Grant.User, client.ID)
	token, err := s.issue(access.Token{Grant: in.Grant, Client: client.ID, InURL: client.NeedsSecretURL(), Lifetime: in.Expires}, "/mcp")
	if err != nil {
		return connect.Setup{}, err
	}
	url, advice := site.Reach(connect.LAN())
	setup := client.Setup(connect.Target{URL: url, Advice: advice, Program: program}, token.Token, token.Secret)
	setup.Warnings = token.Warnings
	return setup, nil
}

func (s *Service) Tokens() []access.Token { return s.hub.Tokens.List() }

func (s *Service) RevokeToken(_ context.Context, id string) error {
	return s.hub.Tokens.Revoke(id, s.source)
}

// EnrolFace replaces a user's face, and returns the user's id on the vision server.
func (s *Service) EnrolFace(ctx context.Context, in vision.Enrolment) (string, error) {
	return s.hub.Vision().Enrol(ctx, in)
}

func (s *Service) Faces(ctx context.Context) ([]string, error) { return s.hub.Vision().Enrolled(ctx) }

func (s *Service) DeleteFace(ctx context.Context, user string) error {
	return s.hub.Vision().Forget(ctx, user)
}

// A GoogleLink is a user's new grant.
type GoogleLink struct {
	User  string
	Grant google.Grant
}

func (s *Service) LinkGoogle(_ context.Context, in GoogleLink) error {
	return s.hub.Accounts.Save(in.User, in.Grant)
}

func (s *Service) UnlinkGoogle(_ context.Context, user string) error {
	return s.hub.Accounts.Remove(user)
}

func (s *Service) GoogleAccounts() []google.Account { return s.hub.Accounts.List() }
