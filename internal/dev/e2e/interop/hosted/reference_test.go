//go:build interop

package hosted

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"comstar/internal/dev/peer"
	"comstar/internal/dev/rig"
)

const python, fetchVersion, timeVersion = "3.13", "2026.10.24", "2026.10.19"

// hostReference requires that a server has these tools, all reads. Its next child tries to read the hub's data.
func hostReference(t *testing.T, provider, dir, id string, tools ...string) (*rig.Client, *probe) {
	probe := newProbe(t)
	hub := host(t, provider+"env_from: [PYTHONPATH]\n", dir+"/bin", probe.env())
	token := hub.Token("ada")
	listings := listed(t, hub.Connect("/mcp", token), id)
	for _, name := range tools {
		if len(listings) != len(tools) || listings[name] == nil {
			t.Fatalf("the tools are %v", listings)
		}
		wantClass(t, listings[name], true)
	}
	hub.Restart()
	probe.aim(hub.Data+"/hub.db", fmt.Sprintf("/proc/%d/environ", hub.PID()))
	return hub.Connect("/mcp", token), probe
}

func TestTimeServer(t *testing.T) {
	peer.Meet(t, "mcp-server-time", timeVersion)
	dir := peer.PyPI(t, python, "mcp-server-time=="+timeVersion)
	if !rig.Isolated(t) {
		return
	}
	client, probe := hostReference(t, example(t, "time"), dir, "time", "get_current_time", "convert_time")
	says(t, client, "time_get_current_time", rig.Args{"timezone": "Asia/Tokyo"}, "+09:00")
	says(t, client, "time_convert_time", rig.Args{"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Kolkata"}, "T17:30:00")
	says(t, client, "time_get_current_time", rig.Args{"timezone": "Nowhere"}, "Invalid timezone")
	probe.wantConfined()
}

func TestFetchServer(t *testing.T) {
	peer.Meet(t, "mcp-server-fetch", fetchVersion)
	dir, node := peer.PyPI(t, python, "mcp-server-fetch=="+fetchVersion), peer.Node(t)
	if !rig.Isolated(t) {
		return
	}
	t.Setenv("PATH", node+":"+os.Getenv("PATH")) // if the server found Node, it would wait for npm's registry
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<html><body><h1>Bins</h1><p>They go out on Tuesday.</p></body></html>")
	}))
	defer site.Close()
	page := rig.Args{"url": site.URL + "/bins"}

	client, probe := hostReference(t, example(t, "fetch_url"), dir, "fetch_url", "fetch")
	says(t, client, "fetch_url_fetch", page, "--allow-private-ips")
	probe.wantConfined()

	client, probe = hostReference(t, example(t, "fetch_url")+"args: [--allow-private-ips]\n", dir, "fetch_url", "fetch")
	says(t, client, "fetch_url_fetch", page, "# Bins", "They go out on Tuesday.")
	probe.wantConfined()
}
