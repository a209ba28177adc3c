package tokens_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

func TestOnlyHomeAssistantGetsSimplerSchemas(t *testing.T) {
	t.Parallel()
	const schema = `{"type":"object","properties":{"tags":{"type":"array","items":{"type":"string"},"uniqueItems":true}}}`
	server := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1"}, nil)
	server.AddTool(&mcp.Tool{Name: "tag", InputSchema: json.RawMessage(schema)}, nil)
	remote := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(remote.Close)
	dir := rig.Files(t, map[string]string{
		"agent.yaml":               "overlay: .",
		"mcp_providers/notes.yaml": fmt.Sprintf("id: notes\nstreamable_http: {url: %q}", remote.URL),
	})
	hub := rig.StartHub(t, rig.Flags("--config", filepath.Join(dir, "agent.yaml")))
	wait.For(t, "the hosted tool", func() bool { return strings.Contains(hub.Run("tools").OK(), "notes_tag") })

	listed := func(client *rig.Client) string {
		page, err := client.ListTools(t.Context(), nil)
		must.Succeed(t, err)
		text, _ := json.Marshal(page)
		return string(text)
	}
	url := hub.Run("connect", "home-assistant").OK()
	list := listed(rig.Connect(t, &mcp.StreamableClientTransport{Endpoint: url}, rig.Session, nil))
	if strings.Contains(list, `"uniqueItems"`) || !strings.Contains(list, `"tags":{"description":"(uniqueItems: true)","items":`) {
		t.Errorf("Home Assistant would drop %.2000s", list)
	}
	if list := listed(hub.Connect("/mcp", hub.Token("ada"))); !strings.Contains(list, `"tags":{"items":{"type":"string"},"type":"array","uniqueItems":true}`) {
		t.Errorf("another client gets %.2000s", list)
	}
}
