package doctor

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"comstar/internal/dev/cameratest"
	"comstar/internal/dev/must"
	"comstar/internal/dev/oauthtest"
	"comstar/internal/dev/recognizertest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
	"comstar/tunnel"
)

func TestEachOfTheHubsPartsPassesAndThenFails(t *testing.T) {
	t.Parallel()
	faces, lens, google := recognizertest.New(t, recognizertest.CodeProject), cameratest.MJPEG(t), oauthtest.New(t)
	feeder := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer feeder.Close()
	server := mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	server.AddTool(&mcp.Tool{Name: "read", InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
	notes := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	closeNotes := func() { _ = notes.Config.Close() }
	defer closeNotes()
	service, err := os.ReadFile(filepath.Join(rig.Root(t), "examples", "services", "feeder.yaml"))
	must.Succeed(t, err)
	dir := rig.Files(t, map[string]string{
		"agent.yaml": fmt.Sprintf("overlay: .\nvision: {url: %q, cameras: {porch: %q}}\nmcp: {services: [{path: feeder.yaml, backend: {type: http, url: %q}}]}",
			faces.URL, lens.URL, feeder.URL),
		"feeder.yaml":              string(service),
		"mcp_providers/notes.yaml": fmt.Sprintf("id: notes\nstreamable_http: {url: %q}", notes.URL),
		"mcp_providers/dies.yaml":  "id: dies\nenv_from: [KEY]\ncommand: [sh, -c, 'echo bad key $KEY >&2; exit 3']",
	})
	config := filepath.Join(dir, "agent.yaml")
	hub := rig.StartHub(t, rig.Flags("--config", config), rig.Env(append(google.Env(), "KEY=hunter2")...))
	hub.AddTerminal("hall", rig.Flags("--config", configFile(t, fmt.Sprintf("vision: {url: %q, camera: %q}", faces.URL, lens.URL))))
	token := filepath.Join(hub.Data, "google", "resident.json")
	must.Succeed(t, os.MkdirAll(filepath.Dir(token), 0o700))
	must.Succeed(t, os.WriteFile(token, []byte(`{"refresh_token":"refresh-resident"}`), 0o600))

	r := hubDoctor(t, hub)
	for _, part := range []string{
		"hub", "config", "data folder", "disk", "vision server", "camera porch", "provider notes", "service feeder", "google resident", "operations",
		"hall/camera", "hall/vision server", "hall/config", "hall/data folder",
	} {
		r.want(part, health.OK, "")
	}
	r.want("provider dies", health.Failed, "bad key")
	if google.Refreshes() != 1 {
		t.Errorf("Google was asked %d times", google.Refreshes())
	}

	hub.Run("call", "feeder_feed", "grams=5").Fails(1, "may or may not")
	feeder.Close()
	closeNotes()
	faces.Set(recognizertest.NoModule)
	lens.Set(cameratest.Empty)
	google.Refuse("refresh-resident", oauthtest.Refusal{Status: 400, Code: "invalid_grant", Description: "revoked"})
	must.Succeed(t, os.WriteFile(config, []byte("visoin: {}"), 0o600))
	must.Succeed(t, os.Chmod(hub.Data, 0o755))
	must.Succeed(t, os.Chmod(token, 0o644))
	wait.For(t, "the cameras' last pictures to grow old", func() bool {
		r = hubDoctor(t, hub)
		return r.has("camera porch", health.Failed, "") && r.has("hall/camera", health.Failed, "")
	})
	r.want("config", health.Failed, "visoin")
	r.want("data folder", health.Failed, "chmod")
	r.want("vision server", health.Failed, "")
	r.want("hall/vision server", health.Failed, "")
	r.want("provider notes", health.Failed, "its server is running")
	r.want("service feeder", health.Failed, "")
	r.want("google resident", health.Failed, "`comstar google link resident`")
	r.want("operations", health.Warning, "feeder.feed")
	if text := fmt.Sprint(r.found); strings.Contains(text, "hunter2") || strings.Contains(text, "refresh-resident") {
		t.Errorf("a secret is in %s", text)
	}
}

func TestWithNoHub(t *testing.T) {
	t.Parallel()
	dir := rig.Files(t, map[string]string{"agent.yaml": "overlay: .", "mcp_providers/a.yaml": "id: a\nnpx_package: a@1.0.0"})
	run := func(env ...string) report {
		return read(t, rig.Run(t, env, rig.HubProgram, "doctor", "--json", "--data", dir, "--config", filepath.Join(dir, "agent.yaml")))
	}
	r := run()
	r.want("hub", health.Failed, "`comstar serve`")
	r.want("config", health.OK, "agent.yaml")
	r.want("data folder", health.OK, "")
	r.want("node", health.OK, "with npx")
	run("PATH="+dir).want("node", health.Failed, "install Node")
}

// standIn links a terminal that serves only these routes.
func standIn(t *testing.T, hub *rig.Hub, room string, routes map[string]string) (ed25519.PrivateKey, tunnel.Pairing) {
	ticket, err := tunnel.ParseTicket(hub.Run("invite", room, "--address", hub.Tunnel).OK())
	must.Succeed(t, err)
	_, key, _ := ed25519.GenerateKey(nil)
	client := &tunnel.Client{Key: key}
	pairing, err := client.Pair(t.Context(), ticket)
	must.Succeed(t, err)
	link, err := client.Connect(t.Context(), pairing)
	must.Succeed(t, err)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("Content-Type", "application/json"); routes[r.URL.Path] == "" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, routes[r.URL.Path])
	})}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(link) })
	context.AfterFunc(t.Context(), func() { _ = link.Close() })
	t.Cleanup(serving.Wait)
	hub.WaitLinked(room)
	return key, pairing
}

func TestOldOddAndCopiedTerminals(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	key, pairing := standIn(t, hub, "old", map[string]string{terminal.StateRoute.Path: `{}`})
	standIn(t, hub, "odd", map[string]string{
		terminal.StateRoute.Path:  `{}`,
		terminal.DoctorRoute.Path: `{"version":"9","parts":[{"room":"old","part":"x\u001b[2J","state":"new","fix":"y\nz","detail":"` + strings.Repeat("d", 9000) + `"}]}`,
		terminal.LogRoute.Path:    `{"lines":["a\u001b[2Jb"]}`,
	})
	if _, err := (&tunnel.Client{Key: key}).Connect(t.Context(), pairing); err == nil {
		t.Fatal("a copy was let in")
	}
	r := hubDoctor(t, hub)
	r.want("old/link", health.OK, "round trip")
	r.want("old/twin", health.Failed, "flash it afresh")
	r.want("odd/version", health.Warning, "`comstar update`")
	r.want("odd/x\x1b[2J", health.Warning, "ddd")
	hub.Run("logs", "old").Fails(1, "`comstar update`")
	if text := hub.Run("doctor").Stdout + hub.Run("logs", "odd").OK(); strings.Contains(text, "\x1b") || strings.Contains(text, "y\nz") || len(text) > 4000 {
		t.Errorf("a terminal's text came out as %q", text)
	}
}
