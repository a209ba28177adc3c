package connect

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

// hubWithTools hosts the provider "many", which lists its tools in pages. Leaked is set if a secret reaches it.
func hubWithTools(t *testing.T, count int) (hub *rig.Hub, leaked *atomic.Bool) {
	server := mcp.NewServer(&mcp.Implementation{Name: "many"}, &mcp.ServerOptions{PageSize: 100})
	for i := range count {
		server.AddTool(&mcp.Tool{Name: fmt.Sprint("t", i), InputSchema: map[string]any{"type": "object"}},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint(i)}}}, nil
			})
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	leaked = new(atomic.Bool)
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if dump, _ := httputil.DumpRequest(r, true); strings.Contains(string(dump), "cst_") {
			leaked.Store(true)
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(remote.Close)
	dir := rig.Files(t, map[string]string{
		"agent.yaml":                  "overlay: .",
		"mcp_providers/many.yaml":     fmt.Sprintf("id: many\nstreamable_http: {url: %q}", remote.URL),
		"agent_providers/helper.yaml": "id: helper\nmcp_providers: [many]",
	})
	hub = rig.StartHub(t, rig.Flags("--config", filepath.Join(dir, "agent.yaml")))
	wait.For(t, "the hosted tools", func() bool { return strings.Contains(hub.Run("tools").OK(), "many_t0") })
	return hub, leaked
}

// once behaves as Home Assistant does: no header, and a new session for each request.
func once(t *testing.T, url string, use func(*rig.Client)) {
	client := rig.Connect(t, &mcp.StreamableClientTransport{Endpoint: url}, rig.Session, nil)
	use(client)
	if err := client.Close(); err != nil {
		t.Error(err)
	}
}

// convertible holds for a subset of the schemas that Home Assistant's stricter converter takes.
func convertible(value any) bool {
	schema, _ := value.(map[string]any)
	properties, _ := schema["properties"].(map[string]any)
	for _, property := range properties {
		if !convertible(property) {
			return false
		}
	}
	return schema["type"] != nil && schema["allOf"] == nil && schema["multipleOf"] == nil && schema["uniqueItems"] == nil &&
		(!strings.Contains(fmt.Sprint(schema["type"]), "array") || convertible(schema["items"]))
}

func TestHomeAssistantSeesEveryToolOnTheFirstPage(t *testing.T) {
	t.Parallel()
	hub, leaked := hubWithTools(t, 400)
	url := hub.Run("connect", "home-assistant").OK()
	once(t, url, func(client *rig.Client) {
		page, err := client.ListTools(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		var all []struct{}
		hub.Run("tools", "--json").JSON(&all)
		if page.NextCursor != "" || len(page.Tools) != len(all) || len(all) <= 400 {
			t.Errorf("%d of %d tools, and the cursor %q", len(page.Tools), len(all), page.NextCursor)
		}
		for _, listed := range page.Tools {
			if !convertible(listed.InputSchema) {
				t.Errorf("Home Assistant would refuse the whole list for %s: %v", listed.Name, listed.InputSchema)
			}
		}
	})
	for address, name := range map[string]string{url: "many_t399", url + "/many": "t399"} {
		once(t, address, func(client *rig.Client) {
			result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: name})
			if err != nil || result.Content[0].(*mcp.TextContent).Text != "399" {
				t.Errorf("%s gave %v and %v", name, result, err)
			}
		})
	}
	if leaked.Load() {
		t.Error("the secret reached the hosted server")
	}
}

func TestASecretURLStaysSecretAndEndsWhenRevoked(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	url := hub.Run("connect", "home-assistant").OK()
	id, secret := tokens(hub)[0].ID, regexp.MustCompile(`cst_\w+`).FindString(url)
	bearer := hub.Token("resident")
	path := strings.TrimPrefix(url, hub.URL)
	hub.Post(path, bearer, ping).Want(http.StatusOK)

	for _, miss := range []string{
		"/secret/" + bearer + "/mcp", "/" + path, "/." + path, "/x/.." + path, "/mcp" + path, strings.ToUpper(path),
		path + "x", path + "/nobody", path + "/" + secret, path + "/../../../metrics", path[:len(path)-5] + "/mcp",
		"/secret/" + secret, "/secret//" + secret + "/mcp", "/secret/" + secret[4:] + "//mcp", "/secret/" + secret + "/metrics",
		"/mcp/" + secret, "/mcp//" + secret, "/mcp/%63" + secret[1:],
	} {
		response := hub.Post(miss, bearer, ping)
		if answer := fmt.Sprint(response.Header, string(response.Body)); response.Status != http.StatusNotFound || strings.Contains(strings.ToLower(answer), secret[4:20]) {
			t.Errorf("%s: %d %s", miss, response.Status, answer)
		}
	}
	if moved := hub.Post("//mcp?token="+secret, bearer, ping); strings.Contains(fmt.Sprint(moved.Header, string(moved.Body)), secret) {
		t.Errorf("a redirect repeats the secret: %v", moved.Header)
	}

	hub.Restart()
	stream := rig.Open(t, http.MethodGet, url, "", "Accept: text/event-stream", "Mcp-Session-Id: s")
	defer stream.Body.Close()
	hub.Run("token", "revoke", id).OK()
	if _, err := io.ReadAll(stream.Body); stream.StatusCode != http.StatusOK || err != nil {
		t.Errorf("the stream had status %d, and ended with %v", stream.StatusCode, err)
	}
	hub.Post(path, bearer, ping).Want(http.StatusNotFound)
	hub.Stop()
	if log := strings.ToLower(hub.Log()); strings.Contains(log, secret[4:20]) || strings.Contains(log, bearer) || !strings.Contains(log, "url=/mcp/nobody") {
		t.Errorf("the log is %s", log)
	}
}
