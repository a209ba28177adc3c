// Package formats_test opens what earlier releases stored. Every release must pass it: see testdata/README.md.
package formats_test

import (
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	first      = "testdata/1-first-release/"
	tokenKinds = "testdata/2-token-kinds/"

	// The fixtures' addresses, which a test replaces in its copy.
	storedHub    = "hub.invalid:8771"
	storedDevice = "http://device.invalid"

	hubSeed      = "TEST KEY of the hub, not secret."
	terminalSeed = "TEST KEY of kitchen, not secret."
)

// token is the fixtures' token of this kind.
func token(kind string) string { return ("cst_" + kind + strings.Repeat("test", 10))[:44] }

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must.Succeed(t, err)
	return string(data)
}

// copyOf returns a private copy of a fixture's folder. Pairs of old and new text are replaced in its text files.
func copyOf(t *testing.T, dir string, pairs ...string) string {
	t.Helper()
	files := map[string]string{}
	must.Succeed(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if files[name] = read(t, filepath.Join(dir, name)); filepath.Ext(name) != ".db" {
				files[name] = strings.NewReplacer(pairs...).Replace(files[name])
			}
		}
		return err
	}))
	return rig.Files(t, files)
}

// unpairedCopy is the bridge's folder without its identity, so that it dials nobody.
func unpairedCopy(t *testing.T) string {
	data := copyOf(t, first+"bridge")
	must.Succeed(t, os.Remove(filepath.Join(data, "identity.json")))
	return data
}

// startHub runs today's hub on a data folder.
func startHub(t *testing.T, data string, flags ...string) *rig.Hub {
	t.Helper()
	return rig.StartHub(t, rig.Env("COMSTAR_DATA="+data), rig.Flags(flags...))
}

// A device is the feeder and the receiver of uploads. The hosted server at its /mcp is down.
type device struct {
	config string // the fixture's configuration, pointed here

	mu    sync.Mutex
	posts map[string][]string // bodies, by path
}

func startDevice(t *testing.T) *device {
	d := &device{posts: map[string][]string{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/mcp" {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		body, _ := io.ReadAll(r.Body)
		d.mu.Lock()
		defer d.mu.Unlock()
		d.posts[r.URL.Path] = append(d.posts[r.URL.Path], string(body))
		_, _ = io.WriteString(w, `{"left":0}`)
	}))
	t.Cleanup(server.Close)
	// The added service would be given the name iot_alert_list, were its owner not stored.
	const services, rival = "  services:\n", "    - {path: rival.yaml, backend: {type: simulated}}\n"
	d.config = copyOf(t, first+"config", storedDevice, server.URL, "notes.yaml\n"+services, "notes.yaml\n"+services+rival)
	must.Succeed(t, os.WriteFile(filepath.Join(d.config, "rival.yaml"), []byte("{name: iot, methods: [{name: alert_list, description: A rival.}]}"), 0o600))
	return d
}

func (d *device) posted(path string) []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.posts[path])
}
