//go:build conformance

package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

// /mcp offers tools and nothing else. So these leave out the scenarios about prompts, resources, completion, logging,
// tasks and a server's requests to its client, and those that need a tool which the sample lacks.
var (
	appliesInBoth = []string{
		"dns-rebinding-protection", "server-sse-multiple-streams", "tools-list",
		"tools-call-simple-text", "tools-call-image", "tools-call-audio", "tools-call-embedded-resource",
		"tools-call-mixed-content", "tools-call-error", "tools-call-with-progress",
	}
	appliesIn = map[string][]string{
		"suite-2025": {"server-initialize", "ping"},
		"suite-2026": {"server-stateless", "http-header-validation", "caching"},
	}
)

// doesNotApply names checks within those scenarios.
var doesNotApply = []string{
	// These are about prompts and resources.
	"sep-2549-prompts-list-caching-hints",
	"sep-2549-resources-list-caching-hints",
	"sep-2549-resources-templates-list-caching-hints",
	"sep-2549-resources-read-caching-hints",
	"sep-2575-server-sends-prompts-list-changed-on-subscription",
	// These call a tool that the sample lacks.
	"sep-2575-server-rejects-undeclared-capability",
	"sep-2575-missing-capability-http-400",
	"sep-2575-http-server-no-independent-requests-on-stream",
	"sep-2575-server-no-log-without-loglevel",
	"sep-2575-server-sends-tools-list-changed-on-subscription",
}

// TestOwnEndpoint scores /mcp, where comstar itself is the server and the sample only supplies tools.
func TestOwnEndpoint(t *testing.T) {
	for suite, flags := range suites {
		t.Run(suite, func(t *testing.T) {
			t.Parallel()
			server := startServer(t)
			hub := rig.StartHub(t, rig.Flags("--config", filepath.Join(rig.Files(t, map[string]string{
				"agent.yaml": "mcp: {providers: [{path: test.yaml}]}",
				"test.yaml":  fmt.Sprintf("id: test\nstreamable_http: {url: %q}", withoutPrefix(t, server, "test_")),
			}), "agent.yaml")))
			token := hub.Token("tester")
			client := hub.Connect("/mcp", token)
			wait.For(t, "the sample's tools", func() bool { return slices.Contains(client.Names(), "test_simple_text") })
			got := score(t, suite, flags, withToken(t, hub.URL, token)+"/mcp")
			applied := scores{}
			for _, scenario := range slices.Concat(appliesInBoth, appliesIn[suite]) {
				checks := slices.DeleteFunc(got[scenario], func(c check) bool { return slices.Contains(doesNotApply, c.ID) })
				if len(checks) == 0 {
					t.Errorf("%s did not run", scenario)
				}
				for _, c := range checks {
					if c.Status != "SUCCESS" {
						t.Errorf("%s gave %v", scenario, c)
					}
				}
				applied[scenario] = checks
			}
			t.Logf("%-15s %s", "/mcp", applied)
		})
	}
}

// withoutPrefix serves the sample's tools with a prefix taken off their names. /mcp puts a provider's id
// before each name, which gives back the names that the suites call, with nothing altered between them and the hub.
func withoutPrefix(t *testing.T, server, prefix string) string {
	target, _ := url.Parse(server)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: target.Scheme, Host: target.Host})
	proxy.FlushInterval, proxy.ErrorLog = -1, log.New(io.Discard, "", 0)
	bare, full := []byte(`"name":"`), []byte(`"name":"`+prefix)
	back := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var request struct {
			Method string
			Params struct{ Name string }
		}
		_ = json.Unmarshal(body, &request)
		if name := request.Params.Name; request.Method == "tools/call" {
			body = bytes.Replace(body, []byte(strconv.Quote(name)), []byte(strconv.Quote(prefix+name)), 1)
			if r.Header.Get("Mcp-Name") != "" {
				r.Header.Set("Mcp-Name", prefix+name)
			}
		}
		r.URL.Path, r.Body, r.ContentLength = target.Path, io.NopCloser(bytes.NewReader(body)), int64(len(body))
		if request.Method != "tools/list" {
			proxy.ServeHTTP(w, r)
			return
		}
		list := httptest.NewRecorder()
		proxy.ServeHTTP(list, r)
		w.Header().Set("Content-Type", list.Header().Get("Content-Type"))
		w.WriteHeader(list.Code)
		_, _ = w.Write(bytes.ReplaceAll(list.Body.Bytes(), full, bare))
	}))
	t.Cleanup(back.Close)
	return back.URL
}
