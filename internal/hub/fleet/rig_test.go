package fleet

import (
	"context"
	"crypto/ed25519"
	"database/sql"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"comstar/internal/dev/linktest"
	"comstar/internal/dev/must"
	"comstar/internal/hub/hubdb"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/tunnel"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A rig is a fleet with a real store and tunnel, on a simulated network.
type rig struct {
	*Fleet
	t       *testing.T
	network *linktest.Memory
	store   *sql.DB
	path    string
	key     ed25519.PrivateKey
	stop    func()
	hellos  chan time.Time
	running sync.WaitGroup
}

// simulate runs test in fake time.
func simulate(t *testing.T, test func(*testing.T, *rig)) {
	runtime.GC() // twice empties yamux's pool of timers, which cannot cross bubbles
	runtime.GC()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, network: linktest.NewMemory(), path: filepath.Join(t.TempDir(), "hub.db"), hellos: make(chan time.Time, 100), stop: func() {}}
		_, r.key, _ = ed25519.GenerateKey(nil)
		t.Cleanup(func() {
			r.stop()
			r.network.Close()
			r.running.Wait()
		})
		r.restart()
		test(t, r)
	})
}

func (r *rig) restart() {
	r.stop()
	log := slog.New(slog.DiscardHandler)
	r.store = must.Get(hubdb.Open(r.path))
	store := must.Get(hubdb.OpenStore(r.store, filepath.Dir(r.path), log))
	r.Fleet = must.Get(Load(store, log))
	ctx, cancel := context.WithCancel(r.t.Context())
	server, listener, ended := &tunnel.Server{Key: r.key, Roster: r.Fleet, Log: log}, r.network.Listen(), make(chan error)
	go func() { ended <- server.Serve(ctx, listener) }()
	r.stop = func() {
		cancel()
		if err := <-ended; err != nil {
			r.t.Error(err)
		}
		store.Close()
		_ = r.store.Close()
	}
}

func (r *rig) blank() tunnel.Ticket {
	return tunnel.Ticket{Hub: r.key.Public().(ed25519.PublicKey), Addresses: []string{"127.0.0.1:8771"}}
}

func (r *rig) ticket(room string) tunnel.Ticket {
	return must.Get(tunnel.ParseTicket(must.Get(r.Invite(hubdb.FromHub, room, r.blank(), time.Hour))))
}

func (r *rig) client() *tunnel.Client {
	_, key, _ := ed25519.GenerateKey(nil)
	return &tunnel.Client{Key: key, Dial: r.network.Dial}
}

// connect brings a stand-in terminal online.
func (r *rig) connect(c *tunnel.Client) (*tunnel.Link, error) {
	link, err := c.Connect(r.t.Context(), tunnel.Pairing{Hub: r.blank().Hub, Addresses: r.blank().Addresses})
	if err == nil {
		r.running.Go(func() {
			_ = http.Serve(link, http.HandlerFunc(r.standIn))
			_ = link.Close()
		})
		synctest.Wait()
	}
	return link, err
}

func (r *rig) online(room string) (*tunnel.Client, *tunnel.Link) {
	c := r.client()
	must.Get(c.Pair(r.t.Context(), r.ticket(room)))
	return c, must.Get(r.connect(c))
}

// standIn answers a call with as many letters as its argument says, and never if that is negative.
func (r *rig) standIn(w http.ResponseWriter, request *http.Request) {
	var body struct {
		terminal.Hello
		Params rpc.CallParams `json:"params"`
	}
	_ = json.NewDecoder(request.Body).Decode(&body)
	w.Header().Set("Content-Type", "application/json")
	var size int
	_ = json.Unmarshal(body.Params.Arguments, &size)
	switch {
	case request.URL.Path == terminal.EventsPath:
		for request.Context().Err() == nil && rpc.Push(w, must.Get(json.Marshal(terminal.Event{Type: terminal.Greet}))) == nil {
			select {
			case <-time.After(5 * time.Minute):
			case <-request.Context().Done():
			}
		}
	case request.URL.Path == terminal.HelloRoute.Path:
		r.hellos <- body.Time
		_ = json.NewEncoder(w).Encode(terminal.Welcome{Version: "stand-in"})
	case size < 0:
		<-request.Context().Done()
	default:
		_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"result":{"x":"%s"}}`, strings.Repeat("x", size))
	}
}

func (r *rig) call(room string, size int) error {
	result, err := r.Call(r.t.Context(), tool.Call{Room: room, Tool: "letters", Arguments: must.Get(json.Marshal(size))})
	if err == nil && len(result) != size+len(`{"x":""}`) {
		r.t.Errorf("asked for %d letters, got %d bytes", size, len(result))
	}
	return err
}
