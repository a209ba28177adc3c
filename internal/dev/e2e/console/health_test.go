package console

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"comstar/internal/dev/cameratest"
	"comstar/internal/dev/recognizertest"
	"comstar/internal/dev/rig"
)

// breakable serves next, or 500 while it is down.
func breakable(t *testing.T, down *atomic.Bool, next http.Handler) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		next.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAProviderThatHasFailedSaysWhySinceWhenAndWhatToDo(t *testing.T) {
	t.Parallel()
	var notesDown, cameraDown atomic.Bool
	cameraDown.Store(true)
	server := mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	server.AddTool(&mcp.Tool{Name: "read", InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
	notes := breakable(t, &notesDown,
		mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	var pictures atomic.Int64
	camera := breakable(t, &cameraDown, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "image/jpeg")
		_, _ = w.Write(cameratest.Picture(int(pictures.Add(1))))
	}))
	hub := rig.StartHub(t, configured(t, map[string]string{
		"agent.yaml": fmt.Sprintf("overlay: .\nvision: {url: %q, cameras: {porch: %q}}\nslideshow: {folder: absent}",
			recognizertest.New(t, recognizertest.CodeProject).URL, camera),
		"mcp_providers/notes.yaml": fmt.Sprintf("id: notes\nstreamable_http: {url: %q}", notes),
	}))
	hub.AddTerminal("hall", configured(t, map[string]string{
		"agent.yaml":                 fmt.Sprintf("overlay: .\nvision: {camera: %q}", camera),
		"mcp_providers/keyless.yaml": fmt.Sprintf("id: keyless\nstreamable_http: {url: %q, headers: {X-Key: '${NO_SUCH_KEY}'}}", notes),
		"mcp_providers/crashes.yaml": "id: crashes\ncommand: [sh, -c, 'echo no such port >&2; exit 3']",
		"mcp_providers/dead.yaml":    fmt.Sprintf("id: dead\nstreamable_http: {url: 'http://%s/mcp'}", rig.Reserve(t)),
	}))
	b := openBrowser(t)
	b.open(hub.Run("console").OK())
	b.press("#hub-failures a")
	b.see("#hub-problems", "slideshow") // though no doctor has run
	failed := func(where, cause, fix string) {
		t.Helper()
		b.see(where+" .pill", "failed")
		b.see(where+" .problems", cause)
		b.see(where+" .fix", fix)
		b.see(where+" .problems time", "ago")
	}
	row := func(address string) string { return fmt.Sprintf("[id='provider-%s']", address) }

	failed(row("client.keyless/hall"), "NO_SUCH_KEY", "environment")
	failed(row("client.crashes/hall"), "no such port", "run its command by hand")
	failed(row("client.dead/hall"), "refused", "its server is running")
	failed(row("vision"), "500", "the camera's power")
	b.see(row("client.terminal"), "1 with a problem")
	b.see(row("notes")+" .pill", "ok")
	b.glance("providers-failing")
	cameraDown.Store(false)
	b.see(row("vision"), "the camera in hall is not used yet") // the porch's has been tried again unasked
	b.miss(row("vision") + " .pill")
	b.press("#check-all button")
	b.see("#check-all .slot", "Checked")
	b.see(row("vision")+" .pill", "ok")

	b.press(row("notes") + " a")
	b.see("#provider-health .pill", "ok")
	notesDown.Store(true)
	if hub.Run("call", "notes_read").Code == 0 {
		t.Fatal("a server that is down answered")
	}
	failed("#provider-health", "500", "its server is running")
	b.glance("provider-failing")
	notesDown.Store(false)
	b.press(".health button")
	b.see(".health .slot", "passed")
	b.see("#provider-health .pill", "ok")
}
