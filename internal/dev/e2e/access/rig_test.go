package access_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
)

func TestMain(m *testing.M) { rig.Main(m) }

const listTools = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`

func configured(dir string) rig.Option {
	return rig.Flags("--config", filepath.Join(dir, "agent.yaml"))
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func plain(name string) string {
	return fmt.Sprintf(`{"name":%q,"inputSchema":{"type":"object"}}`, name)
}

// remote serves these listings, and returns its provider file. A call answers with the server's id
// and the tool's name; one to cut_… loses its connection.
func remote(t *testing.T, id string, listings ...string) string {
	return providerFile(t, id, func(w http.ResponseWriter, r *http.Request) {
		request := rpc.Read(w, r)
		switch {
		case request == nil:
		case request.ID == nil:
			w.WriteHeader(http.StatusAccepted)
		case request.Method == "initialize":
			rpc.Respond(w, request, []byte(`{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}`), nil)
		case request.Method == "tools/list":
			tools := []json.RawMessage{}
			for _, listing := range listings {
				tools = append(tools, []byte(listing))
			}
			rpc.Respond(w, request, rpc.With(nil, "tools", tools), nil)
		case request.Name == "cut_look", request.Name == "cut_buy":
			panic(http.ErrAbortHandler)
		case request.Name == "link":
			rpc.Respond(w, request, []byte(`{"content":[{"type":"resource_link","name":"plan","uri":"file:///plan"}]}`), nil)
		default:
			rpc.Respond(w, request, json.RawMessage(tool.Success(rig.Args{"from": id + " " + request.Name})), nil)
		}
	})
}

func providerFile(t *testing.T, id string, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return fmt.Sprintf("id: %s\nstreamable_http: {url: %q}\n", id, server.URL)
}

func waitFor(t *testing.T, client *rig.Client, names ...string) {
	t.Helper()
	for _, name := range names {
		wait.For(t, name+" to be listed", func() bool { return slices.Contains(client.Names(), name) })
	}
}

func lists(t *testing.T, client *rig.Client, want ...string) {
	t.Helper()
	if got := client.Names(); !slices.Equal(got, want) {
		t.Errorf("listed %q, want %q", got, want)
	}
}

// text calls a hosted tool whose result has a shape of its own.
func text(t *testing.T, client *rig.Client, name string) string {
	t.Helper()
	result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: name})
	if err != nil {
		t.Fatal(err)
	}
	return result.Content[0].(*mcp.TextContent).Text
}
