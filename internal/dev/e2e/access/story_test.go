package access_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/dev/cameratest"
	"comstar/internal/dev/oauthtest"
	"comstar/internal/dev/recognizertest"
	"comstar/internal/dev/rig"
	"comstar/internal/platform/recognizer"
	"comstar/internal/protocol/tool"
)

func TestOneURLSeesActsForEachUserAndSounds(t *testing.T) {
	t.Parallel()
	google, eyes := oauthtest.New(t), recognizertest.New(t, recognizertest.CodeProject)
	eyes.See(recognizer.Face{UserID: "resident", Confidence: 0.9})
	everything := filepath.Join(rig.NodeDir(t), "node_modules/@modelcontextprotocol/server-everything/dist/index.js")
	hub := rig.StartHub(t, rig.Env(google.Env()...), rig.Env("GOOGLE_REFRESH_TOKEN=refresh-hub"), configured(rig.Files(t, map[string]string{
		"agent.yaml": fmt.Sprintf("overlay: o\nvision: {url: %q, cameras: {kitchen: %q}}", eyes.URL, cameratest.Snapshot(t).URL),
		"o/mcp_providers/google_workspace.yaml": fmt.Sprintf(`{id: google_workspace, transport: stdio_tunnel, command: [node, %q],
  env_from: [GOOGLE_CLIENT_ID, GOOGLE_CLIENT_SECRET, GOOGLE_REFRESH_TOKEN], requires_tokens: true}`, everything),
	})))
	hub.AddTerminal("kitchen")
	const showEnv = "google_workspace_get-env"
	resident, tenant, guest := hub.Connect("/mcp", hub.Token("resident")), hub.Connect("/mcp", hub.Token("tenant")), hub.Connect("/mcp", hub.Token("resident", "--guest"))
	if fault := resident.Call(showEnv, nil).Fails(tool.Unavailable); !strings.Contains(fault.Hint, "comstar google link resident") {
		t.Errorf("not linked: %+v", fault)
	}
	google.Link(t, hub.Data, "resident", false)
	google.Link(t, hub.Data, "tenant", true)

	resident.Call("who_is_present", nil).Is(`{"people":[{"userid":"resident","confidence":0.9}],"count":1}`)
	for user, client := range map[string]*rig.Client{"resident": resident, "tenant": tenant} {
		if env := text(t, client, showEnv); strings.Count(env, "refresh-") != 1 || !strings.Contains(env, "refresh-"+user) || !strings.Contains(env, user+"@example.com") {
			t.Errorf("the child of %s has %s", user, env)
		}
	}
	resident.Call("play_tone", rig.Args{"tone": "ack"}).Is(`{"ok":true,"tone":"ack"}`)
	lists(t, guest)
	for _, name := range []string{"who_is_present", showEnv, "play_tone"} {
		guest.Call(name, nil).Fails(tool.PermissionDenied)
	}

	// Echo fails without its argument, as a Workspace tool does with a dead token.
	google.Refuse("refresh-tenant", oauthtest.Refusal{Status: 400, Code: "invalid_grant", Description: "Token has been expired or revoked."})
	if own := text(t, resident, "google_workspace_echo"); strings.Contains(own, "google link") {
		t.Errorf("a good token was blamed: %s", own)
	}
	for _, name := range []string{"google_workspace_echo", showEnv} {
		if fault := tenant.Call(name, nil).Fails(tool.Unavailable); !strings.Contains(fault.Message, "expired") || !strings.Contains(fault.Hint, "comstar google link tenant") {
			t.Errorf("expired: %+v", fault)
		}
	}
	hub.Run("google", "unlink", "tenant").OK()
	hub.Run("google", "link", "guest").Fails(1, "stands for anyone")

	hub.Stop()
	google.Link(t, hub.Data, "trainee", true)
	hub.Start()
	var accounts []struct{ User, Email, Problem string }
	if hub.Run("google", "list", "--json").JSON(&accounts); fmt.Sprint(accounts) != "[{resident resident@example.com } {trainee trainee@example.com }]" {
		t.Errorf("after a restart: %v", accounts)
	}
	if strings.Contains(hub.Log(), "refresh-") {
		t.Error("a token is in the log")
	}
}
