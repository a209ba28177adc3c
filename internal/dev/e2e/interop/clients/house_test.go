//go:build interop

package clients

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/dev/peer"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

var slow = flag.Duration("slow", 65*time.Second, "how long the slow call takes, up to 9m55s; many clients give up after a minute")

func TestMain(m *testing.M) { rig.Main(m) }

const feeder = `
name: feeder
methods:
  - name: feed
    description: Drop food into the cat's bowl.
    input: {grams: {type: int, range: [1, 200], required: true}}
    output: {left: {type: int, required: true}}
    destructive: false
    open_world: false
  - name: weigh
    description: Weigh the bowl, once the cat has left.
    output: {grams: {type: int, required: true}}
    side_effect: false
    slow: true
    timeout_ms: 600000
`

const configuration = `
mcp:
  services:
    - builtin: home.lights
      backend: {type: simulated, rooms: [kitchen]}
    - path: feeder.yaml
      backend: {type: http, url: %q}
fetch: {allow: [%q]}
routines:
  eggs: {on: timer_rang, only: egg, room: kitchen, user: tester, tool: home_lights_set_state, arguments: {state: "on"}}
`

// A house is a hub with lights, a cat feeder and a web site, and the home folder of someone who has installed a client.
type house struct {
	*rig.Hub
	steps   []step // the script, for this client
	meals   atomic.Int32
	home    string
	modules string // the client's node_modules
	node    string
}

// meet is moveIn, with a simulated terminal in the kitchen.
func meet(t *testing.T, name, npmPackage, version string) *house {
	t.Parallel()
	h := moveIn(t, name, npmPackage, version)
	if h != nil {
		h.AddTerminal("kitchen")
	}
	return h
}

// moveIn installs a client. It returns a house in the test's isolated run, and nil once that has ended.
func moveIn(t *testing.T, name, npmPackage, version string) *house {
	peer.Meet(t, name, version)
	h := &house{modules: filepath.Join(peer.NPM(t, npmPackage+"@"+version), "node_modules"), node: peer.Node(t)}
	if !rig.Isolated(t, "-slow="+slow.String()) {
		return nil
	}
	h.steps = slices.DeleteFunc(slices.Clone(script), func(s step) bool { return s.except == name })
	device := httptest.NewServer(http.HandlerFunc(h.serveFeeder))
	t.Cleanup(device.Close)
	serveSite(t)
	files := rig.Files(t, map[string]string{"feeder.yaml": feeder, "agent.yaml": fmt.Sprintf(configuration, device.URL, site)})
	h.home = t.TempDir()
	h.Hub = rig.StartHub(t, rig.Flags("--config", filepath.Join(files, "agent.yaml")))
	client := h.Connect("/mcp", h.Token("tester"))
	wait.For(t, "the feeder's tools", func() bool { return slices.Contains(client.Names(), "feeder_feed") })
	return h
}

// serveFeeder drops the connection after it has fed the cat, and is slow to weigh the bowl.
func (h *house) serveFeeder(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body) // or a hang-up goes unnoticed
	if r.URL.Path == "/feed" {
		h.meals.Add(1)
		panic(http.ErrAbortHandler)
	}
	select {
	case <-time.After(*slow):
		fmt.Fprint(w, `{"grams":35}`)
	case <-r.Context().Done():
	}
}

// connect returns what `comstar connect` prints, and requires that it says where that goes with these words.
func (h *house) connect(t *testing.T, client, where string) string {
	t.Helper()
	out := h.Run("connect", client)
	if !strings.Contains(out.Stderr, where) {
		t.Fatalf("want %q in %q", where, out.Stderr)
	}
	return out.OK() + "\n"
}

// paste adds what `comstar connect` prints to the end of the file that it names.
func (h *house) paste(t *testing.T, client, file string) {
	t.Helper()
	h.write(t, file, h.connect(t, client, file))
}

// write adds to the end of a file, which is in the home folder with or without a leading "~/".
func (h *house) write(t *testing.T, file, text string) {
	t.Helper()
	path := filepath.Join(h.home, strings.TrimPrefix(file, "~/"))
	must.Succeed(t, os.MkdirAll(filepath.Dir(path), 0o700))
	before, _ := os.ReadFile(path)
	must.Succeed(t, os.WriteFile(path, append(before, text...), 0o600))
}

// command prepares a program, by default of the client's node_modules. Whatever it starts ends with it.
func (h *house) command(t *testing.T, env []string, program string, args ...string) *exec.Cmd {
	noKeyring := "DBUS_SESSION_BUS_ADDRESS=unix:path=" + h.home + "/no-bus"
	env = append([]string{"HOME=" + h.home, "PATH=" + h.node + ":/usr/bin:/bin", noKeyring}, env...)
	if !filepath.IsAbs(program) {
		program = filepath.Join(h.modules, program)
	}
	cmd := rig.Command(t, env, program, args...)
	cmd.Dir = h.home
	cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWPID
	return cmd
}

// run runs a program to its end, and kills one that hangs.
func (h *house) run(t *testing.T, cmd *exec.Cmd) (stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &errs
	must.Succeed(t, cmd.Start())
	deadline := time.AfterFunc(*slow+5*time.Minute, func() { _ = cmd.Process.Kill() })
	defer deadline.Stop()
	_ = cmd.Wait()
	return out.String(), errs.String()
}
