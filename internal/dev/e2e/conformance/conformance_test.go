//go:build conformance

package conformance

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

// suites are npm packages, with the flags that each takes.
var suites = map[string][]string{"suite-2025": nil, "suite-2026": {"--requirements", "2026-07-28"}}

func TestSameScores(t *testing.T) {
	for suite, flags := range suites {
		t.Run(suite, func(t *testing.T) {
			t.Parallel()
			server := startServer(t)
			config := rig.Flags("--config", filepath.Join(rig.Files(t, map[string]string{
				"agent.yaml":  "mcp: {providers: [{path: sample.yaml}]}",
				"sample.yaml": fmt.Sprintf("id: sample\nstreamable_http: {url: %q}", server),
			}), "agent.yaml"))
			hub := rig.StartHub(t, config)
			hub.AddTerminal("lab", config)
			token := hub.Token("tester")
			wait.For(t, "the terminal's provider", func() bool {
				return hub.Post("/mcp/client.sample/lab", token, "{}").Status != http.StatusNotFound
			})

			direct := score(t, suite, flags, server)
			t.Logf("%-15s %s", "direct", direct)
			if direct.passed() == 0 {
				t.Fatal("nothing passes directly, so there is nothing to compare")
			}
			front := withToken(t, hub.URL, token)
			for _, way := range [][2]string{{"hub", "/mcp/sample"}, {"hub and tunnel", "/mcp/client.sample/lab"}} {
				got := score(t, suite, flags, front+way[1])
				t.Logf("%-15s %s", way[0], got)
				compare(t, way[0], got, direct)
			}
		})
	}
}

func tools(t *testing.T, path ...string) string {
	return filepath.Join(rig.Root(t), ".tools", "conformance", filepath.Join(path...))
}

// startServer runs mcp-go's examples/conformance, and returns its URL.
func startServer(t *testing.T) string {
	free := httptest.NewServer(nil)
	free.Close()
	address := free.Listener.Addr().String()
	cmd := rig.Command(t, []string{"CONFORMANCE_ADDR=" + address}, tools(t, "server"))
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v; `make conformance` builds it", err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	wait.For(t, "the server to listen", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return free.URL + "/mcp"
}

// withToken adds the bearer token, for which the suite has no option, and changes nothing else.
func withToken(t *testing.T, hub, token string) string {
	target, _ := url.Parse(hub)
	proxy := &httputil.ReverseProxy{FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Host = r.In.Host
		r.Out.Header.Set("Authorization", "Bearer "+token)
	}}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).EnableFullDuplex()
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	return front.URL
}

type check struct{ ID, Status, ErrorMessage string }

// scores holds each scenario's checks.
type scores map[string][]check

func score(t *testing.T, suite string, flags []string, url string) scores {
	dir := t.TempDir()
	args := append([]string{"server", "--url", url, "--output-dir", dir}, flags...)
	output, _ := suiteCommand(t, suite, args...).CombinedOutput() // it exits 1 if any check fails
	return readScores(t, dir, string(output))
}

func suiteCommand(t *testing.T, suite string, args ...string) *exec.Cmd {
	script := tools(t, "node_modules", suite, "dist", "index.js")
	return rig.Command(t, nil, tools(t, "node_modules", "node", "bin", "node"), append([]string{script}, args...)...)
}

func readScores(t *testing.T, dir, output string) scores {
	files, _ := filepath.Glob(filepath.Join(dir, "*", "checks.json"))
	if len(files) == 0 {
		t.Fatalf("the suite left no results:\n%s", output)
	}
	got, dated := scores{}, regexp.MustCompile(`^server-|-\d{4}-\d\d-\d\dT.*`)
	for _, file := range files {
		var checks []check
		data, _ := os.ReadFile(file)
		if err := json.Unmarshal(data, &checks); err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		// INFO entries are a transcript, not verdicts.
		got[dated.ReplaceAllString(filepath.Base(filepath.Dir(file)), "")] = slices.DeleteFunc(checks, func(c check) bool { return c.Status == "INFO" })
	}
	return got
}

func (s scores) passed() (scenarios int) {
	for _, checks := range s {
		if !slices.ContainsFunc(checks, func(c check) bool { return c.Status == "FAILURE" }) {
			scenarios++
		}
	}
	return scenarios
}

func (s scores) String() string {
	count := map[string]int{}
	for _, c := range slices.Concat(slices.Collect(maps.Values(s))...) {
		count[c.Status]++
	}
	return fmt.Sprintf("%d/%d scenarios, %d/%d checks", s.passed(), len(s), count["SUCCESS"], count["SUCCESS"]+count["FAILURE"])
}

// compare requires the same verdict on every check, not just the same total.
func compare(t *testing.T, way string, got, direct scores) {
	if len(got) != len(direct) {
		t.Errorf("%s: ran %d scenarios, and %d directly", way, len(got), len(direct))
	}
	for scenario, want := range direct {
		if len(got[scenario]) != len(want) {
			t.Errorf("%s: %s gave %v, and directly %v", way, scenario, got[scenario], want)
			continue
		}
		for i, c := range got[scenario] {
			if c.ID != want[i].ID || c.Status != want[i].Status {
				t.Errorf("%s: %s gave %v, and directly %v", way, scenario, c, want[i])
			}
		}
	}
}
