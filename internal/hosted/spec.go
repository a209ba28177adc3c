// Package hosted runs other people's MCP servers as providers.
package hosted

import (
	"context"
	"log/slog"

	"comstar/internal/router"
	"comstar/internal/yamlfile"
)

// A Spec is one of mcp_providers/*.yaml.
type Spec struct {
	yamlfile.Lenient
	At yamlfile.At
	ID string `yaml:"id"`
}

// Load reads a provider file, and reports its mistakes.
func Load(path string, report *yamlfile.Report) (spec Spec, ok bool) {
	return spec, report.Load(path, &spec)
}

// ProviderID is the id in the provider's URL.
func (s Spec) ProviderID() string { return s.ID }

// Aliases are the other ids by which an allowlist may name it.
func (s Spec) Aliases() []string { return nil }

// Credentials give a provider with requires_tokens its caller's own account.
type Credentials interface {
	// Env returns the variables for this user's child, or a *tool.Fault that says what to do. It is quick.
	Env(user string) (map[string]string, error)
	// Explain is asked after a call has failed. It returns a *tool.Fault if the user's grant is to blame.
	Explain(ctx context.Context, user string) error
	// Users lists those who have an account linked.
	Users() []string
}

// Options say where a Group runs.
type Options struct {
	Data        string // the hub's or the bridge's data folder
	Router      *router.Router
	Credentials Credentials // nil on a terminal
	Log         *slog.Logger
}

// A Group keeps the router supplied with the configured providers.
type Group struct{}

// NewGroup returns an empty group.
func NewGroup(Options) *Group { return &Group{} }

// Apply makes these the providers. Those that have not changed keep running.
func (g *Group) Apply([]Spec) {}

// Close stops every child.
func (g *Group) Close() {}
