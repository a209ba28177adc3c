// Package oauth makes the hub its own OAuth 2.1 authorization server, as MCP's specification has it.
//
// A grant is an ordinary token whose secret never leaves the hub but sealed, inside access and refresh tokens.
// Client ids and pending requests are sealed too, so nothing is stored for anyone until the owner has approved them.
package oauth

import (
	"cmp"
	"crypto/ed25519"
	"database/sql"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"comstar/internal/hub/access"
	"comstar/internal/hub/connect"
	"comstar/internal/hub/fetch"
)

// ApprovalPath is the console's page that a browser is sent on to, with the request's query.
const ApprovalPath = "/console/oauth"

const (
	resourcePath  = "/.well-known/oauth-protected-resource"
	serverPath    = "/.well-known/oauth-authorization-server"
	authorizePath = "/oauth/authorize"
	registerPath  = "/oauth/register"
	tokenPath     = "/oauth/token"
	revokePath    = "/oauth/revoke"

	// maxBody bounds a registration, a metadata document and a form.
	maxBody = 16 << 10
)

// Options are the hub's parts. All but Hosts and AccessLife are required.
type Options struct {
	Key    ed25519.PrivateKey
	Site   connect.Site
	Hosts  []string // further names of the hub
	Tokens *access.Tokens
	DB     *sql.DB
	Fetch  *fetch.Client
	Log    *slog.Logger
	// AccessLife is how long an access token opens new requests. Those that are open last as long as its grant.
	AccessLife time.Duration
}

// A Server keeps its codes in memory, and its clock and two numbers for each grant in hub.db.
type Server struct {
	Options
	sealer  sealer
	clock   clock
	fetches *rate.Limiter // of metadata documents

	lastExpiry  atomic.Int64 // of any access token, in Unix milliseconds
	storedClock atomic.Int64 // likewise

	mu        sync.Mutex
	codes     map[string]*code
	rotations map[string]rotation // by grant; ahead of hub.db while the disk is full
}

// New returns a Server, which must be closed.
func New(options Options) (*Server, error) {
	options.AccessLife = cmp.Or(options.AccessLife, accessLife)
	s := &Server{
		Options:   options,
		sealer:    newSealer(options.Key.Seed()),
		clock:     clock{started: time.Now()},
		fetches:   rate.NewLimiter(1, 10),
		codes:     map[string]*code{},
		rotations: map[string]rotation{},
	}
	return s, s.resumeClock()
}

// Route adds the server's endpoints to mux.
func (s *Server) Route(mux *http.ServeMux) {
	mux.HandleFunc("GET "+authorizePath, s.authorize)
	mux.Handle(resourcePath, s.endpoint(http.MethodGet, s.describeResource))
	mux.Handle(resourcePath+"/", s.endpoint(http.MethodGet, s.describeResource))
	mux.Handle(serverPath, s.endpoint(http.MethodGet, s.describeServer))
	mux.Handle(registerPath, s.endpoint(http.MethodPost, s.register))
	mux.Handle(tokenPath, s.endpoint(http.MethodPost, s.token))
	mux.Handle(revokePath, s.endpoint(http.MethodPost, s.revoke))
}
