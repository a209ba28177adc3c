package hosted

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"os"
	"reflect"
	"slices"
	"sync"
	"time"

	"comstar/internal/mcp/router"
	"comstar/internal/platform/budget"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
)

// Credentials give a provider with requires_tokens its caller's own account.
type Credentials interface {
	// Env returns this user's variables, which account.go lists, or a *tool.Fault that says what to do. It is quick.
	Env(user string) (map[string]string, error)
	// Explain is asked after a call of this tool has failed. It returns a *tool.Fault if the user's grant is to blame.
	Explain(ctx context.Context, user, toolName string) error
	// Users lists those who have an account linked.
	Users() []string
}

// Options say where a Group runs.
type Options struct {
	Data        string   // the hub's or the bridge's data folder
	Config      string   // its configuration file, beside which its environment file may lie
	Private     []string // further files and folders that no child may reach
	Router      *router.Router
	Credentials Credentials // not used on a terminal
	Log         *slog.Logger
	// Budget is charged for what children send, until it is known whose that is. If nil, the group has its own.
	Budget *budget.Account
	// OnTerminal means that there are no accounts, and that a call's context does not carry the hub's deadline.
	OnTerminal bool
	// OnChange is told when [Group.Known] may answer otherwise. It is optional, and neither blocks nor calls back.
	OnChange func()
}

// A Group keeps the router supplied with the configured providers.
type Group struct {
	Options
	stopping         sync.WaitGroup
	warnedUnconfined sync.Once

	mu      sync.Mutex
	members []member
}

// A member is a provider, and the part of its spec that can change while it runs.
type member struct {
	*provider
	aliases      []string
	guests, slow bool
	traits       traitPatterns
}

// NewGroup returns an empty group. The caller holds the data folder's lock.
func NewGroup(options Options) *Group {
	_ = os.RemoveAll(tempFolder(options.Data)) // a crash leaves children's temporary files
	if options.Budget == nil {
		options.Budget = budget.NewAccount(budget.Servers)
	}
	return &Group{Options: options}
}

// Apply makes these the providers. Those that have not changed keep running.
func (g *Group) Apply(specs []Spec) {
	g.mu.Lock()
	defer g.mu.Unlock()
	var members []member
	for _, spec := range specs {
		id := spec.ProviderID()
		if g.OnTerminal {
			id = spec.clientID()
		}
		m := member{aliases: spec.Aliases(), guests: spec.GuestAllowed && !spec.RequiresTokens, slow: spec.Slow}
		m.traits = traitPatterns{readOnly: spec.ReadOnly, idempotent: spec.Idempotent}
		m.provider = g.providerFor(id, spec.target)
		members = append(members, m)
	}
	for _, old := range g.members {
		if !slices.ContainsFunc(members, func(m member) bool { return m.provider == old.provider }) {
			old.end(errStopped)
			g.stopping.Go(old.close)
		}
	}
	if !slices.EqualFunc(g.members, members, member.equal) {
		g.members = members
		g.publishLocked()
	}
}

// providerFor keeps a provider that has not changed, and has a changed one hand its listeners on.
func (g *Group) providerFor(id string, t target) *provider {
	i := slices.IndexFunc(g.members, func(old member) bool { return old.id == id })
	if i < 0 || g.members[i].target.perUser != t.perUser {
		return g.newProvider(id, t, &sync.Map{})
	}
	old := g.members[i].provider
	if reflect.DeepEqual(old.target, t) {
		return old
	}
	old.successor = g.newProvider(id, t, old.audiences)
	return old.successor
}

func (m member) equal(other member) bool {
	return m.provider == other.provider && m.guests == other.guests && m.slow == other.slow &&
		slices.Equal(m.aliases, other.aliases) && m.traits.equal(other.traits)
}

func (g *Group) newProvider(id string, t target, audiences *sync.Map) *provider {
	p := &provider{
		scope: newScope(context.Background()), id: id, target: t, group: g, log: g.Log.With("provider", id),
		instances: map[string]*instance{}, attempted: make(chan struct{}), audiences: audiences,
	}
	if t.url != nil {
		p.transport = &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: 5 * time.Second}).DialContext,
			TLSHandshakeTimeout: remoteStart, MaxIdleConnsPerHost: 64, IdleConnTimeout: idleConnection,
		}
	}
	p.loadCatalog()
	if t.problem == "" {
		p.spawn(p.fetchCatalog)
	} else {
		close(p.attempted)
	}
	return p
}

func (g *Group) publish() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.publishLocked()
}

func (g *Group) publishLocked() {
	var providers []*router.Provider
	for _, m := range g.members {
		offered, _ := m.currentCatalog()
		p := &router.Provider{
			ID: router.ID(m.id), Kind: router.Hosted, Aliases: m.aliases, GuestAllowed: m.guests, Slow: m.slow, Personal: m.target.perUser,
			Tools:  m.traits.apply(m.target.adaptListings(offered.Tools)),
			Extras: func(who caller.Caller) rpc.Server { return extras{m.provider, who} },
		}
		p.Call = func(ctx context.Context, call tool.Call) (tool.Result, error) {
			listing, _ := p.Find(call.Tool)
			return m.call(ctx, call, listing.Traits)
		}
		if m.transport != nil {
			p.Upstream = func(_ caller.Caller, request *http.Request) (*http.Response, error) { return m.roundTrip(request) }
		}
		providers = append(providers, p)
	}
	g.Router.Replace("hosted", providers...)
}

// Close stops every child.
func (g *Group) Close() {
	g.Apply(nil)
	g.stopping.Wait()
}

// Health is how one provider is doing. State is running, idle, failed or unconfigured.
type Health struct {
	ID        string `json:"id"`
	State     string `json:"state"`
	LastError string `json:"lastError,omitempty"` // may quote a call: show it only to the operator, and never log it
}

// Health waits for no server. A provider has failed if any user's child has.
func (g *Group) Health() (all []Health) {
	g.mu.Lock()
	members := g.members
	g.mu.Unlock()
	for _, m := range members {
		all = append(all, m.health())
	}
	return all
}

func (p *provider) health() Health {
	if p.target.problem != "" {
		return Health{p.id, "unconfigured", p.target.problem}
	}
	p.mu.Lock()
	instances := slices.Collect(maps.Values(p.instances))
	p.mu.Unlock()
	health := Health{ID: p.id, State: "idle"}
	for _, in := range instances {
		if running, failure := in.state(); failure != nil {
			ended, _ := errors.AsType[exit](failure)
			return Health{p.id, "failed", failure.Error() + ended.lastWords}
		} else if running {
			health.State = "running"
		}
	}
	return health
}
