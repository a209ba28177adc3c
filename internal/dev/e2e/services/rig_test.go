// Package services runs services and skills in the real hub and bridge.
package services

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/service/journal"
)

func TestMain(m *testing.M) { rig.Main(m) }

// A feeder counts portions. It answers each request only once the test releases it.
type feeder struct {
	t        *testing.T
	config   rig.Option // for a hub or a terminal
	portions atomic.Int64
	release  chan struct{}
}

func newFeeder(t *testing.T) *feeder {
	f := &feeder{t: t, release: make(chan struct{}, 16)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			return
		}
		_, _ = io.Copy(io.Discard, r.Body)
		total := f.portions.Add(1)
		select {
		case <-f.release:
			fmt.Fprintf(w, `{"total":%d}`, total)
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	f.config = configure(t, fmt.Sprintf("{path: services/feeder.yaml, backend: {type: http, url: %q}}", server.URL), "services/feeder.yaml")
	return f
}

func (f *feeder) answer() { f.release <- struct{}{} }

func (f *feeder) await(portions int64) {
	f.t.Helper()
	wait.For(f.t, "the feeder to be reached", func() bool { return f.portions.Load() >= portions })
	f.want(portions)
}

func (f *feeder) want(portions int64) {
	f.t.Helper()
	if got := f.portions.Load(); got != portions {
		f.t.Fatalf("the feeder gave %d portions, want %d", got, portions)
	}
}

func configure(t *testing.T, services string, examples ...string) rig.Option {
	return rig.Flags("--config", writeConfig(t, services, examples...))
}

// writeConfig writes an agent.yaml with these entries in mcp.services, and copies of some examples beside it.
func writeConfig(t *testing.T, services string, examples ...string) (path string) {
	files := map[string]string{"agent.yaml": "mcp: {services: [" + services + "]}"}
	for _, name := range examples {
		text, err := os.ReadFile(filepath.Join(rig.Root(t), "examples", name))
		if err != nil {
			t.Fatal(err)
		}
		files[name] = string(text)
	}
	return filepath.Join(rig.Files(t, files), "agent.yaml")
}

func portion(key string) rig.Args { return rig.Args{"grams": 20, "idempotency_key": key} }

func doubts(hub *rig.Hub) (ops []journal.Operation) {
	hub.Run("reconcile", "--list", "--json").JSON(&ops)
	return ops
}
