package connect

import (
	"bytes"
	"fmt"
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
)

// scrape returns each series by its name and its labels' values. A histogram gives its count.
func scrape(t *testing.T, hub *rig.Hub, token string) map[string]float64 {
	t.Helper()
	body := rig.HTTP(t, http.MethodGet, hub.URL+"/metrics", "", "Authorization: Bearer "+token).Want(http.StatusOK).Body
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	series := map[string]float64{}
	for name, family := range families {
		for _, metric := range family.GetMetric() {
			key := name
			for _, label := range metric.GetLabel() {
				key += " " + label.GetValue()
			}
			series[key] = metric.GetCounter().GetValue() + metric.GetGauge().GetValue() + float64(metric.GetHistogram().GetSampleCount())
		}
	}
	return series
}

func TestMetricsTellWhatHappened(t *testing.T) {
	t.Parallel()
	hub, _ := hubWithTools(t, 1)
	kitchen := hub.AddTerminal("kitchen")
	full, watcher := hub.Token("resident"), hub.Token("prometheus", "--metrics")
	client := hub.Connect("/mcp", full)
	client.Call("volume_set", rig.Args{"percent": 40}).OK()
	client.Call("volume_set", rig.Args{"percent": 41}).OK()
	client.Call("volume_set", rig.Args{"percent": "loud"}).Fails(tool.InvalidParams)
	for _, c := range []*rig.Client{client, hub.Connect("/mcp/many", full)} {
		_, _ = c.CallTool(t.Context(), &mcp.CallToolParams{Name: "invented"})
	}
	var series map[string]float64
	wait.For(t, "the forwarded call, which is counted after its answer has left", func() bool {
		series = scrape(t, hub, watcher)
		return series["comstar_calls_total error many (other)"] > 0
	})
	for key, want := range map[string]float64{
		"comstar_calls_total ok client.terminal volume_set":             2,
		"comstar_calls_total INVALID_PARAMS client.terminal volume_set": 1,
		"comstar_calls_total no_such_tool (other) (other)":              1,
		"comstar_calls_total error many (other)":                        1,
		"comstar_call_duration_seconds client.terminal volume_set":      3,
		"comstar_terminal_online kitchen":                               1,
		"comstar_hosted_provider_state many running":                    1,
		"comstar_hosted_provider_state many failed":                     0,
		"comstar_unknown_operations":                                    0,
	} {
		if got, ok := series[key]; !ok || got != want {
			t.Errorf("%s is %v (present: %v), want %v", key, got, ok, want)
		}
	}
	contains(t, fmt.Sprint(series), "comstar_build_info go", "go_goroutines", "process_resident_memory_bytes")
	kitchen.Kill()
	hub.WaitOffline("kitchen")
	if online, ok := scrape(t, hub, full)["comstar_terminal_online kitchen"]; !ok || online != 0 {
		t.Error("the kitchen is not shown as offline")
	}

	rig.HTTP(t, http.MethodGet, hub.URL+"/metrics", "").Want(http.StatusUnauthorized)
	for _, limit := range []string{"--guest", "--agent=helper", "--rooms=kitchen"} {
		rig.HTTP(t, http.MethodGet, hub.URL+"/metrics", "", "Authorization: Bearer "+hub.Token("resident", limit)).Want(http.StatusForbidden)
	}
}

func TestAMetricsTokenReachesNoTool(t *testing.T) {
	t.Parallel()
	hub, _ := hubWithTools(t, 1)
	watcher := hub.Token("prometheus", "--metrics")
	hub.Restart()
	scrape(t, hub, watcher)
	hub.Post("/mcp", watcher, ping).Want(http.StatusForbidden)
	hub.Post("/secret/"+watcher+"/mcp", watcher, ping).Want(http.StatusNotFound)
}
