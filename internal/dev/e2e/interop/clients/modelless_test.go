//go:build interop

package clients

import (
	"encoding/base64"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
)

func TestInspector(t *testing.T) {
	h := meet(t, "MCP Inspector", "@modelcontextprotocol/inspector", "2.19.0")
	if h == nil {
		return
	}
	h.paste(t, "inspector", "~/.mcp-inspector/mcp.json")
	cli := []string{"--cli", "--server", "comstar", "--method"}
	env := []string{"MCP_INSPECTOR_SECRET_STORE=memory"} // and not the desktop's keyring

	list := h.command(t, env, ".bin/mcp-inspector", append(cli, "tools/list", "--strict")...)
	stdout, stderr := h.run(t, list)
	if !list.ProcessState.Success() || strings.Contains(stderr, "Warning") || !strings.Contains(stdout, "volume_set") {
		t.Errorf("a strict listing ended with %v:\n%s", list.ProcessState, stderr)
	}

	var answers []answer
	for _, call := range h.steps {
		args := append(cli, "tools/call", "--tool-name", call.tool, "--tool-args-json", encode(call.arguments()))
		stdout, stderr := h.run(t, h.command(t, env, ".bin/mcp-inspector", args...))
		var result mcp.CallToolResult
		if err := json.Unmarshal([]byte(stdout), &result); err != nil {
			t.Errorf("%s: %v in %s%s", call.tool, err, stdout, stderr)
		}
		answers = append(answers, answerOf(&result))
	}
	h.check(t, answers)
}

// The client in front of mcp-remote is the official Go SDK's.
func TestMCPRemote(t *testing.T) {
	h := meet(t, "mcp-remote", "mcp-remote", "0.18.3")
	if h == nil {
		return
	}
	var file struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
			Env     map[string]string
		}
	}
	must.Succeed(t, json.Unmarshal([]byte(h.connect(t, "mcp-remote", "a client that can only start programs")), &file))
	entry := file.MCPServers["comstar"]
	var env []string
	for name, value := range entry.Env {
		env = append(env, name+"="+value)
	}
	var log strings.Builder
	relay := h.command(t, env, filepath.Join(h.node, entry.Command), entry.Args...)
	relay.Dir = filepath.Dir(h.modules) // where npx finds the package, if it asks for the version that was installed
	relay.Stderr = &log
	t.Cleanup(func() { // after the client has closed
		if t.Failed() || strings.Contains(log.String(), "cst_") {
			t.Errorf("mcp-remote wrote:\n%s", &log)
		}
	})
	client := rig.Connect(t, &mcp.CommandTransport{Command: relay}, rig.Session, nil)
	h.checkInstructions(t, client.InitializeResult().Instructions)

	var answers []answer
	for _, call := range h.steps {
		result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: call.tool, Arguments: call.arguments()})
		if err != nil {
			t.Fatalf("%s: %v", call.tool, err)
		}
		answers = append(answers, answerOf(result))
	}
	h.check(t, answers)
}

func answerOf(result *mcp.CallToolResult) (got answer) {
	for _, content := range result.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			got.text += content.Text + "\n"
		case *mcp.ImageContent:
			got.pictures = append(got.pictures, base64.StdEncoding.EncodeToString(content.Data))
		}
	}
	return got
}
