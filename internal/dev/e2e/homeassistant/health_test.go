package homeassistant

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"comstar/internal/dev/brokertest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/health"
)

// notesServer answers 502 while it is down.
func notesServer(t *testing.T, down *atomic.Bool) string {
	server := mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	server.AddTool(&mcp.Tool{Name: "read", InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	return web.URL
}

func consoleCookie(t *testing.T, hub *rig.Hub) string {
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, hub.Run("console").OK(), nil)
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return "Cookie: " + response.Cookies()[0].Name + "=" + response.Cookies()[0].Value
}

// problems returns the state of a "Problem" sensor, and the failures among its attributes.
func (ha *standIn) problems(e entity) (state string, failed []health.Finding) {
	state = ha.state(e)
	ha.mu.Lock()
	defer ha.mu.Unlock()
	var attributes struct{ Problems []health.Finding }
	_ = json.Unmarshal([]byte(ha.last[e.AttributesTopic]), &attributes)
	return state, failures(attributes.Problems)
}

func (ha *standIn) hubSensor() entity {
	ha.mu.Lock()
	defer ha.mu.Unlock()
	sensor := entity{Platform: "binary_sensor"}
	for topic, payload := range ha.last {
		if strings.HasPrefix(topic, "homeassistant/binary_sensor/") {
			_ = json.Unmarshal([]byte(payload), &sensor)
		}
	}
	return sensor
}

func failures(found []health.Finding) []health.Finding {
	return slices.DeleteFunc(found, func(f health.Finding) bool { return f.State != health.Failed })
}

func TestFiveReadersAgreeThroughFailureAndRecovery(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	notes := fmt.Sprintf("id: notes\nstreamable_http: {url: %q}", notesServer(t, &down))
	configured := func(config string) rig.Option {
		dir := rig.Files(t, map[string]string{"config.yaml": "overlay: .\n" + config, "mcp_providers/notes.yaml": notes})
		return rig.Flags("--config", filepath.Join(dir, "config.yaml"))
	}
	mosquitto := brokertest.Start(t)
	ha := listen(t, mosquitto, "homeassistant")
	hub := rig.StartHub(t, configured(section(mosquitto.URL)))
	add(hub, "hall", configured(""))
	ha.shows("hall", fresh)
	cookie, scraper := consoleCookie(t, hub), "Authorization: Bearer "+hub.Token("prometheus", "--metrics")
	get := func(path string, headers ...string) rig.Response {
		return rig.HTTP(t, http.MethodGet, hub.URL+path, "", headers...)
	}
	doctor := func() (found []health.Finding) {
		if err := json.Unmarshal([]byte(hub.Run("doctor", "--json").Stdout), &found); err != nil {
			t.Fatal(err)
		}
		return failures(found)
	}
	// agree asks the console last, since opening it may prompt a check.
	agree := func(failed []health.Finding) {
		t.Helper()
		status, sensor := http.StatusOK, "OFF"
		if len(failed) > 0 {
			status, sensor = http.StatusServiceUnavailable, "ON"
		}
		if text := string(get("/healthz?all").Want(status).Body); strings.Contains(text, "notes") || strings.Contains(text, "hall") {
			t.Errorf("/healthz names a part: %s", text)
		}
		get("/healthz").Want(http.StatusOK)
		wait.For(t, "Home Assistant to agree", func() bool {
			ofHub, first := ha.problems(ha.hubSensor())
			ofRoom, second := ha.problems(ha.entities("hall")["Problem"])
			return ofHub == sensor && ofRoom == sensor && slices.EqualFunc(append(first, second...), failed, func(a, b health.Finding) bool {
				return a.Part == b.Part && a.Since.Equal(b.Since) && a.Fix == b.Fix
			})
		})
		metrics, page := string(get("/metrics", scraper).Body), string(get("/console/providers", cookie).Body)
		if !strings.Contains(metrics, fmt.Sprintf("comstar_problems{state=\"failed\"} %d\n", len(failed))) ||
			!strings.Contains(metrics, fmt.Sprintf(`comstar_hosted_provider_state{provider="notes",state="failed"} %d`, len(failed)/2)) ||
			strings.Count(page, `class="pill failed"`) != len(failed) {
			t.Fatalf("%v have failed, but the metrics are\n%s\nand the page is\n%s", failed, metrics, page)
		}
		for _, f := range failed {
			series := fmt.Sprintf(`{part=%q,room=%q,state="failed"} %v`, f.Part, f.Room, float64(f.Since.Unix()))
			if !strings.Contains(metrics, series) || !strings.Contains(page, f.Fix) || !strings.Contains(page, f.Since.Format("2006-01-02T15:04:05Z")) {
				t.Errorf("the metrics or the page lack %+v", f)
			}
		}
	}

	agree(doctor())
	down.Store(true)
	failed := doctor()
	if len(failed) != 2 || failed[0].Part != "provider notes" || failed[1].Room != "hall" || failed[1].Since.IsZero() {
		t.Fatalf("the doctor found %+v", failed)
	}
	agree(failed)

	down.Store(false)
	wait.For(t, "the hub to notice by itself", func() bool { return get("/healthz?all").Status == http.StatusOK })
	agree(nil)
	if failed := doctor(); len(failed) > 0 {
		t.Errorf("the doctor still finds %+v", failed)
	}
}
