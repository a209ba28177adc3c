//go:build release

// Package release runs today's hub with what the last release made, and beside its bridge. `make release-test` builds that release.
package release

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"comstar/internal/dev/phototest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
)

var released = flag.String("released", "", "the folder that holds the last release's programs")

func TestMain(m *testing.M) { rig.Main(m) }

// A house is what the last release has set up and used.
type house struct {
	hub           *rig.Hub
	term          *rig.Terminal
	config        rig.Option
	token, ticket string
	doubt         string
	portions      atomic.Int64
}

func grams(count int, key string) rig.Args { return rig.Args{"grams": count, "idempotency_key": key} }

// newHouse's feeder drops the connection after giving 13 grams.
func newHouse(t *testing.T) *house {
	h := &house{}
	device := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var in struct{ Grams int }
		_ = json.NewDecoder(r.Body).Decode(&in)
		total := h.portions.Add(1)
		if in.Grams == 13 {
			panic(http.ErrAbortHandler)
		}
		fmt.Fprintf(w, `{"total":%d}`, total)
	}))
	t.Cleanup(device.Close)
	text := fmt.Sprintf("mcp: {services: [{path: %q, backend: {type: http, url: %q}}]}", filepath.Join(rig.Root(t), "examples/services/feeder.yaml"), device.URL)
	h.config = rig.Flags("--config", filepath.Join(rig.Files(t, map[string]string{"agent.yaml": text}), "agent.yaml"))

	h.hub = rig.StartHub(t, h.config, rig.Programs(*released))
	h.term = h.hub.AddTerminal("kitchen", h.config, rig.Programs(*released))
	h.token = h.hub.Token("resident")
	h.ticket = h.hub.Run("invite", "hall", "--address", h.hub.Tunnel).OK()
	client := h.hub.Connect("/mcp", h.token)
	wait.For(t, "the terminal's service", func() bool { return slices.Contains(client.Names(), "kitchen_feeder_feed") })
	client.Call("feeder_feed", grams(20, "monday")).OK().Is(`{"total":1}`)
	client.Call("kitchen_feeder_feed", grams(20, "monday")).OK().Is(`{"total":2}`)
	h.doubt = client.Call("feeder_feed", grams(13, "")).Fails(tool.Unknown).Operation
	return h
}

// works requires that today's hub has all that the release stored, and drives its bridge.
func (h *house) works(t *testing.T) {
	h.hub.WaitOnline("kitchen")
	client := h.hub.Connect("/mcp", h.token)
	client.Call("feeder_feed", grams(20, "monday")).OK().Is(`{"total":1}`)
	client.Call("kitchen_feeder_feed", grams(20, "monday")).OK().Is(`{"total":2}`)
	if got := client.Call("feeder_feed", grams(13, "")).Fails(tool.Unknown).Operation; got != h.doubt {
		t.Errorf("the doubt is %s, want %s", got, h.doubt)
	}
	client.Call("show", rig.Args{"image": phototest.Portrait(t, 2400, 1800)}).OK() // more than that bridge would take itself
	client.Call("volume_set", rig.Args{"percent": 30}).OK()
	h.hub.Run("room", "set", "kitchen", "rotation=90").Fails(1, "comstar update")
	for range 2 {
		client.Call("kitchen_feeder_feed", grams(20, "tuesday")).OK().Is(`{"total":4}`)
		client.Call("volume_adjust", rig.Args{"delta": 20, "idempotency_key": "k"}).OK().Is(`{"ok":true,"percent":50,"muted":false}`)
	}
	hall := rig.NewTerminal(t)
	hall.Run("pair", h.ticket).OK()
	hall.Start()
	h.hub.WaitOnline("hall")
}

func TestAnUpgradeInPlace(t *testing.T) {
	t.Parallel()
	h := newHouse(t)
	bridge := h.term.PID()
	for _, command := range [][]string{{"token", "create", "visitor"}, {"connect", "claude-code", "--user", "visitor"}} {
		rig.Run(t, nil, rig.HubProgram, append(command, "--expires", "1h", "--data", h.hub.Data)...).Fails(1, "restart it")
	}
	h.hub.Restart(rig.Programs(""))
	h.works(t)
	if !h.term.Running() || h.term.PID() != bridge {
		t.Fatal("the released bridge did not keep running")
	}

	client := h.hub.Connect("/mcp", h.token)
	if out := h.hub.Run("rename", "kitchen", "galley"); out.Code != 0 || !strings.Contains(out.Stderr, "newer bridge") {
		t.Errorf("a rename gave %+v", out)
	}
	client.Call("galley_feeder_feed", grams(20, "monday")).OK().Is(`{"total":2}`)
	client.Call("volume_get", rig.Args{"room": "galley"}).OK().Is(`{"percent":50,"muted":false}`)

	h.hub.Run("update", "galley", rig.Binary(t, rig.BridgeProgram), "--within", "20s").OK()
	wait.For(t, "the updated bridge", func() bool { return client.Call("kitchen_feeder_feed", grams(20, "wednesday")).Succeeded() })
	if got := h.portions.Load(); got != 5 {
		t.Errorf("the feeder gave %d portions, want 5", got)
	}

	// A rollback needs the released bridge to open what today's has stored.
	h.term.Stop()
	if err := os.RemoveAll(filepath.Join(h.term.Data, "updates")); err != nil {
		t.Fatal(err)
	}
	h.term.Start()
	wait.For(t, "the released bridge", func() bool { return client.Call("kitchen_feeder_feed", grams(20, "thursday")).Succeeded() })
}

func TestABackup(t *testing.T) {
	for name, folder := range map[string]func(*testing.T, *house) string{
		"into a new folder":      func(t *testing.T, _ *house) string { return filepath.Join(t.TempDir(), "hub") },
		"over the release's own": func(_ *testing.T, h *house) string { return h.hub.Data },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHouse(t)
			file := filepath.Join(t.TempDir(), "hub.tar.gz")
			h.hub.Run("backup", file).OK()
			h.hub.Stop()
			data := "COMSTAR_DATA=" + folder(t, h)
			rig.Run(t, []string{data}, rig.HubProgram, "restore", "--force", file).OK()
			h.hub.Start(rig.Programs(""), rig.Env(data))
			h.works(t)
		})
	}
}
