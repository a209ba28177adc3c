package hosted

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "workspace-mcp" {
		serveStandIn()
		return
	}
	rig.Main(m)
}

// example is the text of one of the project's provider files.
func example(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(rig.Root(t), "examples", "overlay", "mcp_providers", name+".yaml"))
	must.Succeed(t, err)
	return string(text)
}

// host starts a hub with one provider file, and with bin first on its PATH.
func host(t *testing.T, provider, bin string, env ...string) *rig.Hub {
	dir := rig.Files(t, map[string]string{"agent.yaml": "overlay: .", "mcp_providers/p.yaml": provider})
	return rig.StartHub(t, rig.Flags("--config", dir+"/agent.yaml"), rig.Env("PATH="+bin+":"+os.Getenv("PATH")), rig.Env(env...))
}

// listed waits for a provider's tools, and returns them by their own names.
func listed(t *testing.T, client *rig.Client, id string) map[string]*mcp.Tool {
	tools := map[string]*mcp.Tool{}
	wait.For(t, "the tools of "+id, func() bool {
		return slices.ContainsFunc(client.Names(), func(name string) bool { return strings.HasPrefix(name, id+"_") })
	})
	for listing, err := range client.Tools(t.Context(), nil) {
		must.Succeed(t, err)
		if name, ok := strings.CutPrefix(listing.Name, id+"_"); ok {
			tools[name] = listing
		}
	}
	return tools
}

func takes(listing *mcp.Tool, argument string) bool {
	properties, _ := listing.InputSchema.(map[string]any)["properties"].(map[string]any)
	return properties[argument] != nil
}

// wantClass requires that clients are told what the tool is, and that the hub journals it only if it is no read.
func wantClass(t *testing.T, listing *mcp.Tool, read bool) {
	t.Helper()
	marked := listing.Annotations != nil && listing.Annotations.ReadOnlyHint
	if journalled := takes(listing, "idempotency_key"); marked != read || journalled == read {
		t.Errorf("%s: marked read-only %v, journalled %v", listing.Name, marked, journalled)
	}
}

// says calls a tool, and requires these words in its text.
func says(t *testing.T, client *rig.Client, name string, args rig.Args, words ...string) string {
	t.Helper()
	result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: args})
	must.Succeed(t, err)
	text := result.Content[0].(*mcp.TextContent).Text
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%s gave %.600q; want %q in it", name, text, word)
		}
	}
	return text
}
