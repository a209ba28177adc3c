package access_test

import (
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
)

func TestAgentsGuestsAndTheAudit(t *testing.T) {
	t.Parallel()
	look := `{"name":"cut_look","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}`
	hub := rig.StartHub(t, configured(rig.Files(t, map[string]string{
		"agent.yaml":                   "overlay: o",
		"o/mcp_providers/shop.yaml":    remote(t, "shop", look, plain("cut_buy"), plain("web_search")),
		"o/mcp_providers/lobby.yaml":   remote(t, "lobby", plain("map")) + "guest_allowed: true",
		"o/mcp_providers/media.yaml":   remote(t, "media_scan", plain("run")),
		"o/agent_providers/voice.yaml": "{id: client.voice, harness_profile: voice, mcp_providers: [shop, media_scan]}",
		"o/agent_providers/batch.yaml": "{id: batch, mcp_providers: [media_scan]}",
	})))
	owner := hub.Connect("/mcp", hub.Token("resident"))
	waitFor(t, owner, "shop_web_search", "lobby_map", "media_scan_run")
	hub.Run("token", "create", "resident", "--agent", "vioce").Fails(1, "no agent")
	voice, batch, guest := hub.Token("resident", "--agent", "voice"), hub.Token("tenant", "--agent", "Batch"), hub.Token("trainee", "--guest")

	lists(t, hub.Connect("/mcp", batch), "media_scan_run")
	lists(t, hub.Connect("/mcp", guest), "lobby_map")
	lists(t, hub.Connect("/mcp", voice), "shop_cut_buy", "shop_cut_look")
	talking := hub.Connect("/mcp/shop", voice)
	lists(t, talking, "cut_look", "cut_buy")
	talking.Call("web_search", nil).Fails(tool.PermissionDenied)
	hub.Connect("/mcp", batch).Call("lobby_map", nil).Fails(tool.PermissionDenied)
	hub.Connect("/mcp/lobby", guest).Call("map", rig.Args{"to": "private-words"}).Is(`{"from":"lobby map"}`)
	for token, path := range map[string]string{voice: "media_scan", batch: "client.terminal", guest: "shop"} {
		hub.Post("/mcp/"+path, token, listTools).Want(http.StatusForbidden)
	}
	for prefix, client := range map[string]*rig.Client{"shop_": owner, "": hub.Connect("/mcp/shop", hub.Token("resident"))} {
		client.Call(prefix+"cut_look", rig.Args{"q": "private-words"}).Fails(tool.Timeout)
		client.Call(prefix+"cut_buy", nil).Fails(tool.Unknown)
	}
	owner.Call("no_such", nil)

	hub.WaitLog(`msg=call user=trainee token=\S+ provider=lobby tool=map room="" outcome=ok took=`)
	hub.WaitLog(`user=tenant .* tool=map .* outcome=PERMISSION_DENIED`)
	hub.WaitLog(`msg=refused user=trainee .* url=/mcp/shop status=403`)
	hub.WaitLog(`tool=no_such`)
	if log := hub.Log(); strings.Count(log, "msg=call ") != 8 || strings.Contains(log, "private-words") || strings.Contains(log, guest) {
		t.Error("want a line for each of 8 calls, and no arguments or tokens")
	}
}

func TestOddToolsGetLastingNamesWhileOneProviderHangs(t *testing.T) {
	t.Parallel()
	asked := make(chan struct{}, 16)
	union := `{"name":"union","inputSchema":{"type":"object","properties":{"to":{"type":["string","array"]},"r":{"$ref":"#/$defs/r"}},"$defs":{"r":{}}}}`
	dir := rig.Files(t, map[string]string{
		"agent.yaml":             "overlay: o",
		"o/mcp_providers/b.yaml": remote(t, "a_b", plain("c"), plain(strings.Repeat("long", 30)), union, `{"name":"bad","inputSchema":7}`),
		"o/mcp_providers/l.yaml": remote(t, "links", plain("link")),
		"o/mcp_providers/hung.yaml": providerFile(t, "hung", func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			asked <- struct{}{}
			<-r.Context().Done()
		}),
	})
	later := remote(t, "a", plain("b.c"))
	hub := rig.StartHub(t, configured(dir))
	client := hub.Connect("/mcp", hub.Token("resident"))
	<-asked
	waitFor(t, client, "a_b_c", "a_b_union", "links_link")
	client.Call("a_b_c", nil).Is(`{"from":"a_b c"}`)
	ours := func() []string {
		return slices.DeleteFunc(client.Names(), func(name string) bool { return !strings.HasPrefix(name, "a_b_") })
	}

	write(t, filepath.Join(dir, "o/mcp_providers/a.yaml"), later)
	hub.Run("reload").OK()
	wait.For(t, "the colliding tool", func() bool { return len(ours()) == 4 })
	names := ours()
	hub.Restart() // which loads a.yaml first; the client keeps its session id
	if got := ours(); !slices.Equal(got, names) || len(names[2]) != 64 {
		t.Fatalf("%q became %q", names, got)
	}
	client.Call("a_b_c", nil).Is(`{"from":"a_b c"}`)
	client.Call(names[1], nil).Is(`{"from":"a b.c"}`)
	client.Call(names[2], nil).OK()
	if printed := hub.Run("call", "links_link").OK(); !strings.Contains(printed, "file:///plan") {
		t.Errorf("call left out part of a hosted server's result: %s", printed)
	}
}

func TestReloadKeepsTerminalsAndRefusesMistakes(t *testing.T) {
	t.Parallel()
	dir := rig.Files(t, map[string]string{
		"agent.yaml":               "overlay: o",
		"o/agent_providers/a.yaml": "{id: a, mcp_providers: [client.terminal]}",
		"pi/agent.yaml":            "mcp: {providers: [{path: door.yaml}]}",
		"pi/door.yaml":             remote(t, "door", plain("pulse")),
	})
	agent := filepath.Join(dir, "o/agent_providers/a.yaml")
	hub := rig.StartHub(t, configured(dir))
	term := hub.AddTerminal("garage", configured(filepath.Join(dir, "pi")))
	client := hub.Connect("/mcp", hub.Token("resident", "--agent", "a"))

	write(t, agent, "{id: a, mcp_providers: [client.door], harness_profile: [")
	hub.Run("reload").Fails(1, "a.yaml:1")
	hub.Signal(syscall.SIGHUP)
	hub.WaitLog("kept the old configuration")
	client.Call("volume_get", nil).OK()

	write(t, agent, "{id: a, mcp_providers: ['tunnel://session-mcp/door']}")
	hub.Signal(syscall.SIGHUP)
	waitFor(t, client, "garage_door_pulse")
	client.Call("garage_door_pulse", nil).Is(`{"from":"door pulse"}`)
	client.Call("volume_get", nil).Fails(tool.PermissionDenied)
	hub.WaitLog(`provider=client.door tool=pulse room=garage outcome=ok`)
	if strings.Contains(hub.Log(), "terminal offline") {
		t.Error("a reload dropped the terminal")
	}

	term.Stop()
	hub.Restart()
	if listed := hub.Run("terminals", "--json").OK(); !strings.Contains(listed, `"tunnel://session-mcp/door"`) {
		t.Errorf("the terminals are %s", listed)
	}
	offline := hub.Connect("/mcp/client.door/garage", hub.Token("resident"))
	lists(t, offline, "pulse")
	offline.Call("pulse", nil).Fails(tool.Unavailable)
}

func TestCheckReportsEveryMistakeInOneRun(t *testing.T) {
	t.Parallel()
	dir := rig.Files(t, map[string]string{
		"agent.yaml":               "overlay: o\nvison: {}\nslow: ['[']\nmcp:\n  providers:\n    - path: gone.yaml",
		"o/mcp_providers/a.yaml":   "id: a\nnpx_package: server@latest",
		"o/mcp_providers/b.yaml":   "command: [x]\nid: Vision",
		"o/agent_providers/a.yaml": "id: voice\nmcp_providers: [client.termnal]",
		"o/agent_providers/b.yaml": "mcp_providers: []\nid: client.voice",
	})
	output := rig.Run(t, nil, rig.HubProgram, "check", filepath.Join(dir, "agent.yaml"))
	for _, words := range []string{
		"agent.yaml:2:", "agent.yaml:3:", "agent.yaml:6:", "mcp_providers/a.yaml:2:", "mcp_providers/b.yaml:2:",
		"agent_providers/b.yaml:2:", "the nearest is client.terminal", "6 errors in",
	} {
		output.Fails(1, words)
	}
}
