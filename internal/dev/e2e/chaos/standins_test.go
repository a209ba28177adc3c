//go:build chaos

package chaos

import (
	"context"
	"encoding/json"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// stdioCommand makes the test program a stdio provider.
const stdioCommand = "echo-provider"

// A gate holds answers back while its file exists, so it works across processes.
type gate string

func newGate(t *testing.T) gate { return gate(filepath.Join(t.TempDir(), "shut")) }

func (g gate) shut(t *testing.T) (open func()) {
	if err := os.WriteFile(string(g), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	return func() { _ = os.Remove(string(g)) }
}

func (g gate) pass(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		if _, err := os.Stat(string(g)); err != nil {
			return
		}
	}
}

type echo struct {
	Nonce int64 `json:"nonce"`
	Never bool  `json:"never,omitempty"` // hang until the call is cancelled
}

func echoServer(g gate) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "echo", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "echo"}, func(ctx context.Context, _ *mcp.CallToolRequest, in echo) (*mcp.CallToolResult, echo, error) {
		if in.Never {
			<-ctx.Done()
		}
		g.pass(ctx)
		return nil, in, nil
	})
	return server
}

func serveStdio(g gate) {
	if err := echoServer(g).Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}

// A remote is a stand-in that is reached over HTTP.
type remote struct {
	*httptest.Server
	gate
}

func (r *remote) serve(t *testing.T, handler http.Handler) {
	r.Server = httptest.NewServer(handler)
	t.Cleanup(func() { _ = r.Config.Close() }) // the test server's own Close waits for hung calls
}

// closeIdle empties its clients' pools. A connection whose request was abandoned stays, and is counted.
func (r *remote) closeIdle() {
	r.Config.SetKeepAlivesEnabled(false)
	r.Config.SetKeepAlivesEnabled(true)
}

func newRemote(t *testing.T) *remote {
	r := &remote{gate: newGate(t)}
	server := echoServer(r.gate)
	r.serve(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	return r
}

// A device acts on every request, whatever its key, before it answers or hangs.
type device struct {
	remote
	mu   sync.Mutex
	acts map[int64]int // by nonce
}

func newDevice(t *testing.T) *device {
	d := &device{remote: remote{gate: newGate(t)}, acts: map[int64]int{}}
	d.serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var in echo
		if json.NewDecoder(r.Body).Decode(&in) != nil {
			return
		}
		d.mu.Lock()
		d.acts[in.Nonce]++
		d.mu.Unlock()
		time.Sleep(time.Duration(in.Nonce%8) * 25 * time.Millisecond) // so that faults find it at work
		d.pass(r.Context())
		_ = json.NewEncoder(w).Encode(in)
	}))
	return d
}
