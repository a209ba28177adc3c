package hosted

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

func TestMain(m *testing.M) { rig.Main(m) }

func server(t *testing.T, name string) string {
	return filepath.Join(rig.NodeDir(t), "node_modules", ".bin", "mcp-server-"+name)
}

// configure returns the flag for a configuration with these provider files, and their folder.
func configure(t *testing.T, providers map[string]string) (rig.Option, string) {
	files := map[string]string{"agent.yaml": "overlay: ."}
	for name, text := range providers {
		files["mcp_providers/"+name] = text
	}
	dir := rig.Files(t, files)
	return rig.Flags("--config", filepath.Join(dir, "agent.yaml")), filepath.Join(dir, "mcp_providers")
}

func text(t *testing.T, client *rig.Client, name string, args rig.Args) string {
	t.Helper()
	result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: args})
	if err != nil {
		t.Fatal(err)
	}
	return result.Content[0].(*mcp.TextContent).Text
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q; want %q in it", got, want)
	}
}

func waitTool(t *testing.T, client *rig.Client, name string) {
	wait.For(t, "the tool "+name, func() bool { return slices.Contains(client.Names(), name) })
}

// processesIn lists the living processes that work in a folder.
func processesIn(dir string) []string {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	return slices.DeleteFunc(links, func(link string) bool { cwd, _ := os.Readlink(link); return cwd != dir })
}

func TestEverythingWorksThroughTheHubAndDiesWithIt(t *testing.T) {
	t.Parallel()
	config, dir := configure(t, map[string]string{
		"all.yaml":  fmt.Sprintf("id: all\ncommand: [%q, stdio]\nenv_from: [LISTED]", server(t, "everything")),
		"hung.yaml": "id: hung\nenv_from: [LISTED]\ncommand: [sh, -c, 'trap \"\" TERM; sleep 999 & echo key $LISTED >&2; sleep 999']",
	})
	hub := rig.StartHub(t, config, rig.Env("LISTED=hunter2", "UNLISTED=private"))
	token := hub.Token("resident")
	all := hub.Connect("/mcp", token)
	waitTool(t, all, "all_echo")
	if env := text(t, all, "all_get-env", nil); !strings.Contains(env, "hunter2") || strings.Contains(env, "UNLISTED") {
		t.Errorf("the child's environment is %s", env)
	}
	hub.WaitLog(`key \*\*\*`)

	t.Run("two clients with the same ids", func(t *testing.T) {
		for _, revision := range []string{rig.Session, rig.Stateless} {
			t.Run(revision, func(t *testing.T) {
				t.Parallel()
				useExtras(t, rig.Transport(hub.URL+"/mcp/all", token, nil), revision)
			})
		}
	})

	if running := processesIn(dir); len(running) < 3 {
		t.Fatalf("only %q run", running)
	}
	hub.Kill()
	wait.For(t, "every child to die", func() bool { return len(processesIn(dir)) == 0 })
}

func useExtras(t *testing.T, transport mcp.Transport, revision string) {
	var steps, updates atomic.Int32
	client := rig.Connect(t, transport, revision, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			if r.Params.ProgressToken == "same" {
				steps.Add(1)
			}
		},
		ResourceUpdatedHandler: func(context.Context, *mcp.ResourceUpdatedNotificationRequest) { updates.Add(1) },
	})
	ctx := t.Context()
	contains(t, text(t, client, "echo", rig.Args{"message": revision}), revision)
	if _, err := client.CallTool(ctx, &mcp.CallToolParams{
		Meta: mcp.Meta{"progressToken": "same"}, Name: "trigger-long-running-operation", Arguments: rig.Args{"duration": 0.2, "steps": 4},
	}); err != nil {
		t.Fatal(err)
	}
	wait.For(t, "four steps of progress", func() bool { return steps.Load() == 4 })
	if prompt, err := client.GetPrompt(ctx, &mcp.GetPromptParams{Name: "simple-prompt"}); err != nil || len(prompt.Messages) == 0 {
		t.Errorf("the prompt is %v, %v", prompt, err)
	}
	resources, err := client.ListResources(ctx, nil)
	if err != nil {
		t.Fatal(err)
	}
	uri := resources.Resources[0].URI
	if read, err := client.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri}); err != nil || read.Contents[0].Text == "" {
		t.Errorf("the resource is %v, %v", read, err)
	}
	if err := client.Subscribe(ctx, &mcp.SubscribeParams{URI: uri}); err != nil {
		t.Fatal(err)
	}
	wait.For(t, "an update", func() bool {
		text(t, client, "toggle-subscriber-updates", nil) // sends one each time it is turned on
		return updates.Load() > 0
	})
}

func TestTwoUsersGetTwoChildren(t *testing.T) {
	t.Parallel()
	config, _ := configure(t, map[string]string{"google.yaml": fmt.Sprintf(
		"id: google_workspace\ntransport: stdio_tunnel\nrequires_tokens: true\nenv_from: [GOOGLE_REFRESH_TOKEN]\ncommand: [%q]", server(t, "everything"))})
	hub := rig.StartHub(t, config, rig.Env("GOOGLE_REFRESH_TOKEN=the-hubs"))
	const path = "/mcp/client.google_workspace"
	contains(t, text(t, hub.Connect(path, hub.Token("resident")), "get-env", nil), "comstar google link resident")
	_ = os.MkdirAll(filepath.Join(hub.Data, "google"), 0o700)
	for _, user := range []string{"resident", "tenant"} {
		if err := os.WriteFile(filepath.Join(hub.Data, "google", user+".json"), []byte(`{"refresh_token":"token-of-`+user+`"}`), 0o600); err != nil {
			t.Fatal(err)
		}
		contains(t, text(t, hub.Connect(path, hub.Token(user)), "get-env", nil), `"GOOGLE_REFRESH_TOKEN": "token-of-`+user)
	}
	hub.Post(path, hub.Token("visitor", "--guest"), `{"jsonrpc":"2.0","id":1,"method":"ping"}`).Want(403)
}

func TestAProviderOnATerminal(t *testing.T) {
	t.Parallel()
	config, dir := configure(t, map[string]string{
		"files.yaml": "id: filesystem_local\nalias: files\ntransport: stdio_tunnel\ncommand: [" + server(t, "filesystem") + "]\nargs: [.]",
		"note.txt":   "milk",
	})
	hub := rig.StartHub(t)
	terminal := hub.AddTerminal("garage", config)
	token, note := hub.Token("resident"), rig.Args{"path": filepath.Join(dir, "note.txt")}
	all := hub.Connect("/mcp", token)
	waitTool(t, all, "garage_files_read_text_file")
	contains(t, text(t, all, "garage_files_read_text_file", note), "milk")
	contains(t, text(t, hub.Connect("/mcp/client.files/garage", token), "read_text_file", note), "milk")
	terminal.Stop()
	if left := processesIn(dir); len(left) > 0 {
		t.Errorf("%q outlived the bridge", left)
	}
}
