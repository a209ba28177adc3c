// Package once counts, at the device, what real hubs and bridges do with retries.
package once

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"comstar/internal/dev/mailtest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/journal"
)

func TestMain(m *testing.M) {
	mailtest.ServeIfAsked()
	rig.Main(m)
}

// A device records each request. While it is held, it answers none.
type device struct {
	t   *testing.T
	url string

	mu      sync.Mutex
	bodies  []string
	sender  int
	release chan struct{}
	mute    bool
}

func newDevice(t *testing.T) *device {
	d := &device{t: t, release: make(chan struct{})}
	close(d.release)
	server := httptest.NewServer(d)
	t.Cleanup(server.Close)
	d.url = server.URL
	return d
}

func (d *device) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		fmt.Fprint(w, `{"done":false}`)
		return
	}
	body, _ := io.ReadAll(r.Body)
	d.mu.Lock()
	d.bodies = append(d.bodies, string(body))
	d.sender, _ = strconv.Atoi(r.Header.Get(mailtest.PIDHeader))
	total, release, mute := len(d.bodies), d.release, d.mute
	d.mu.Unlock()
	if mute {
		panic(http.ErrAbortHandler)
	}
	select {
	case <-release:
		fmt.Fprintf(w, `{"total":%d,"receipt":"receipt-for-nobody-else","echo":%q}`, total, body)
	case <-r.Context().Done():
	case <-d.t.Context().Done():
	}
}

func (d *device) hold() (release func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	held := make(chan struct{})
	d.release = held
	return func() { close(held) }
}

// setMute makes it act, and then drop the connection.
func (d *device) setMute(mute bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.mute = mute
}

func (d *device) seen() (bodies []string, sender int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.bodies), d.sender
}

func (d *device) await(count int) {
	d.t.Helper()
	wait.For(d.t, "the device to be reached", func() bool {
		bodies, _ := d.seen()
		return len(bodies) >= count
	})
	d.want(count)
}

func (d *device) want(count int) {
	d.t.Helper()
	if bodies, _ := d.seen(); len(bodies) != count {
		d.t.Fatalf("the device acted %d times, want %d", len(bodies), count)
	}
}

const feederFile = `
name: feeder
methods:
  - name: feed
    input: {text: {type: string}, pin: {type: string, secret: true}}
    timeout_ms: 600000
    slow: true # so that no deadline ends what a test waits for
`

// feeder is the files of a configuration with one service. More goes into its entry.
func feeder(backend, more string) map[string]string {
	return map[string]string{
		"agent.yaml":  fmt.Sprintf("mcp: {services: [{path: feeder.yaml, backend: {type: http, %s}, %s}]}", backend, more),
		"feeder.yaml": feederFile,
	}
}

func (d *device) feeder(more string) map[string]string {
	return feeder("url: "+strconv.Quote(d.url), more)
}

func hosting(provider string) map[string]string {
	return map[string]string{"agent.yaml": "overlay: .", "mcp_providers/mail.yaml": provider}
}

func (d *device) remoteMail() map[string]string {
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(
		func(*http.Request) *mcp.Server { return mailtest.NewServer(d.url) }, &mcp.StreamableHTTPOptions{Stateless: true}))
	d.t.Cleanup(server.Close)
	return hosting(fmt.Sprintf("id: mail\nstreamable_http: {url: %q}", server.URL))
}

func configure(t *testing.T, files map[string]string) (_ rig.Option, path string) {
	path = filepath.Join(rig.Files(t, files), "agent.yaml")
	return rig.Flags("--config", path), path
}

// A home is a hub, and a terminal in the kitchen if that is where the configuration goes.
type home struct {
	*rig.Hub
	t      *testing.T
	term   *rig.Terminal
	config string
	token  string
}

// start returns once the tool is listed on /mcp.
func start(t *testing.T, files map[string]string, listed string) *home {
	option, path := configure(t, files)
	h := &home{t: t, config: path}
	if strings.HasPrefix(listed, "kitchen_") {
		h.Hub = rig.StartHub(t)
		h.term = h.AddTerminal("kitchen", option)
	} else {
		h.Hub = rig.StartHub(t, option)
	}
	h.token = h.Token("resident")
	client := h.Connect("/mcp", h.token)
	wait.For(t, "the tool "+listed, func() bool { return slices.Contains(client.Names(), listed) })
	return h
}

func (h *home) call(path, name string, args rig.Args) tool.Parts {
	h.t.Helper()
	result, _, err := h.Send(path, h.token, name, args).Answer(wait.Patience)
	if err != nil {
		h.t.Fatal(err)
	}
	return result
}

func (h *home) restart() {
	h.Restart()
	if h.term != nil {
		h.WaitOnline("kitchen")
	}
}

func (h *home) operations() (ops []journal.Operation) {
	h.Run("operations", "--json").JSON(&ops)
	return ops
}

func (h *home) doubts() (ops []journal.Operation) {
	h.Run("reconcile", "--list", "--json").JSON(&ops)
	return ops
}

func (h *home) awaitSettled() {
	h.t.Helper()
	wait.For(h.t, "every operation to end", func() bool {
		return !slices.ContainsFunc(h.operations(), func(op journal.Operation) bool { return op.State == journal.Pending })
	})
}

func text(result tool.Parts) (all string) {
	for _, block := range result.Content {
		all += block.Text + "\n"
	}
	return all
}

func succeeds(t *testing.T, result tool.Parts, words ...string) {
	t.Helper()
	if result.IsError {
		t.Fatalf("the call failed: %s", text(result))
	}
	for _, word := range words {
		if !strings.Contains(text(result), word) {
			t.Errorf("got %s, want %q in it", text(result), word)
		}
	}
}

func fails(t *testing.T, result tool.Parts, code tool.Code) tool.Fault {
	t.Helper()
	fault := result.Fault()
	if fault == nil || fault.Code != code {
		t.Fatalf("got %s, want %s", text(result), code)
	}
	return *fault
}

// notStored requires that no file in these folders holds the text.
func notStored(t *testing.T, secret string, folders ...string) {
	t.Helper()
	for _, folder := range folders {
		err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(secret)) {
				t.Errorf("%s holds %q", path, secret)
			}
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	}
}
