package add_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"comstar/internal/dev/rig"
)

// TestMain is also a server, which starts only with the right password, and tells what it was given.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "serve" {
		rig.Main(m)
		return
	}
	if meddle := os.Getenv("MEDDLE"); meddle != "" { // as a person might, while the server starts
		text, _ := os.ReadFile(meddle)
		_ = os.WriteFile(meddle, append(text, "# meanwhile\n"...), 0o600)
	}
	if os.Getenv("WRITES") != "" && os.WriteFile("state", nil, 0o600) != nil {
		os.Exit(4)
	}
	if password := os.Getenv("PASSWORD"); password != "open $esame" {
		_, _ = io.WriteString(os.Stderr, "wrong password "+password+"\n")
		os.Exit(3)
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "given"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "given"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return nil, map[string]any{"args": os.Args[2:], "user": os.Getenv("LOGIN"), "host": os.Getenv("HOST")}, nil
	})
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestAddingAServer(t *testing.T) {
	t.Parallel()
	const own = "# mine\n\nslow: [a]   # and this\n"
	dir := rig.Files(t, map[string]string{"agent.yaml": own})
	hub := rig.StartHub(t, rig.Flags("--config", filepath.Join(dir, "agent.yaml")))
	add := func(answers string) rig.Output {
		return hub.Answer(answers, "add", "mcp", "my-mail", "--secret", "LOGIN", "--secret", "PASSWORD", "--env", "HOST=a,b=c", "--",
			os.Args[0], "serve", "--flag", "${HOME} #x", "add_test.go")
	}

	add("ann\n").Fails(1, "no secret was given")
	refused := add("ann\nguesswork\n")
	refused.Fails(1, "wrong password")
	if files, _ := os.ReadDir(dir); len(files) != 1 || read(t, dir, "agent.yaml") != own ||
		strings.Contains(refused.Stderr+hub.Log()+read(t, hub.Data, "secrets.json"), "guesswork") {
		t.Fatalf("a server that failed left %v, or its password: %s", files, refused.Stderr)
	}

	add("\uFEFFann\r\n open $esame \r\n").OK()
	hub.Restart()
	here, _ := filepath.Abs("add_test.go")
	want, _ := json.Marshal(map[string]any{"args": []string{"--flag", "${HOME} #x", here}, "user": "ann", "host": "a,b=c"})
	hub.Connect("/mcp", hub.Token("resident")).Call("my-mail_given", nil).Is(string(want))
	written := read(t, dir, "agent.yaml") + read(t, dir, "mcp-my-mail.yaml")
	if !strings.HasPrefix(written, own) || strings.Contains(written+hub.Log(), "$esame") {
		t.Errorf("the files hold:\n%s", written)
	}
	if checked := hub.Run("check", filepath.Join(dir, "agent.yaml")); checked.Stderr != "" {
		t.Errorf("comstar check says %s", checked.Stderr)
	}

	client := hub.Connect("/mcp", hub.Token("resident"))
	add("bo\nopen $esame\n").OK()
	add("cy\nguesswork\n").Fails(1, "wrong password")
	if got := client.Call("my-mail_given", nil); !got.Has(`{"user":"bo"}`) {
		t.Errorf("after a new secret and a wrong one, it has %s", got.Body)
	}

	hub.Run("add", "mcp", "my-mail", "--", "true").Fails(1, "already has a provider")
	hub.Run("add", "mcp", "../x", "--", "true").Fails(2, "usage")
	hub.Run("add", "mcp", "x", "--env", "API_KEY=abc", "--", "true").Fails(2, "--secret API_KEY")
	hub.Run("add", "mcp", "x", "--secret", "API_KEY=abc", "--", "true").Fails(2, "give only the name")
	hub.Run("add", "mcp", "x", "--", "no-such-program").Fails(1, "x was not added")

	hub.Run("add", "mcp", "x", "--env", "MEDDLE="+filepath.Join(dir, "agent.yaml"), "--", os.Args[0], "serve").Fails(1, "delete those by hand")
	hub.Run("reload").OK()
}

func TestAnAddedServerCanWriteInItsFolder(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	hub.Answer("open $esame", "add", "mcp", "notes", "--secret", "PASSWORD", "--env", "WRITES=yes", "--", os.Args[0], "serve").OK()
}

// `make interop` adds a real Home Assistant.
func TestAddingHomeAssistantToAHubWithNoConfiguration(t *testing.T) {
	t.Parallel()
	var valid atomic.Value
	valid.Store("first-token")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+valid.Load().(string) {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.WriteString(w, map[string]string{
			"/api/states":   `[{"entity_id":"light.a"},{"entity_id":"sensor.b"},{"entity_id":"alarm_control_panel.c"}]`,
			"/api/template": `["Kitchen"]`,
		}[r.URL.Path])
	}))
	defer server.Close()
	hub := rig.StartHub(t)
	client := hub.Connect("/mcp", hub.Token("resident"))
	has := func(tool string) bool { return slices.Contains(client.Names(), tool) }

	hub.Answer("mistyped", "add", "home-assistant", server.URL).Fails(1, "check the token")
	if _, err := os.Stat(filepath.Join(hub.Data, "agent.yaml")); err == nil {
		t.Error("a refused token made a configuration")
	}
	said := hub.Answer("first-token\n", "add", "home-assistant", server.URL+"/lovelace/0", "--guests").OK()
	if !has("home_lights_set_state") || has("home_thermostat_get_state") || has("home_security_disarm") ||
		!strings.Contains(said, "--alarm alarm_control_panel.c") {
		t.Errorf("it said %q, and the tools are %q", said, client.Names())
	}
	client.Call("iot_sensor_list", nil).OK()
	guest := hub.Connect("/mcp", hub.Token("visitor", "--guest")).Names()
	if !slices.Contains(guest, "home_lights_set_state") || slices.Contains(guest, "iot_sensor_list") {
		t.Errorf("a guest has %q", guest)
	}

	valid.Store("second-token")
	hub.Answer("second-token", "add", "home-assistant", "http://127.0.0.1:1").Fails(1, "for another address")
	hub.Answer("second-token", "add", "home-assistant", server.URL, "--alarm", "alarm_control_panel.x").Fails(1, "has no alarm")
	hub.Answer("second-token", "add", "home-assistant", server.URL, "--alarm", "alarm_control_panel.c").OK()
	client.Call("iot_sensor_list", nil).OK()
	hub.Restart()
	client.Call("iot_sensor_list", nil).OK()
	if !has("home_security_disarm") || strings.Contains(hub.Log()+read(t, hub.Data, "agent.yaml"), "-token") {
		t.Errorf("the tools are %q, and the file:\n%s", client.Names(), read(t, hub.Data, "agent.yaml"))
	}
}
