package config_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/hub/config"
)

func load(t *testing.T, files map[string]string) (*config.Hub, error) {
	return config.Load(filepath.Join(rig.Files(t, files), "agent.yaml"))
}

func TestTheExamplesLoad(t *testing.T) {
	c, err := config.Load(filepath.Join(rig.Root(t), "examples", "agent.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	voice := c.Policy().Agents["voice_responder"]
	if !voice.Conversational || !slices.Contains(voice.Providers, "client.google_workspace") || !strings.Contains(c.Summary(), "client.google_workspace") {
		t.Errorf("got %+v, with %s", voice, c.Summary())
	}
	if warnings := strings.Join(c.Warnings, "\n"); strings.Contains(warnings, "no provider") {
		t.Error(warnings)
	}
}

func TestAnOverlayOfTheOriginalLoadsUnchanged(t *testing.T) {
	c, err := load(t, map[string]string{
		"agent.yaml": "overlay: o",
		"o/mcp_providers/google_workspace.yaml": `id: google_workspace
description: Mail and calendar.
capabilities: >-
  Reads mail,
  and lists events.
good_for: mail, events
planner_hint: "Use for: mail"
user_goal_keywords: [mail, calendar]
transport: stdio_tunnel
alias: google_workspace
npx_package: mcp-server-google-workspace@0.2.6
env_from: [GOOGLE_CLIENT_ID, GOOGLE_CLIENT_SECRET, GOOGLE_REFRESH_TOKEN]
requires_tokens: true
guest_allowed: false`,
		"o/mcp_providers/nextcloud.yaml":      "{id: nextcloud, alias: nextcloud, transport: stdio_tunnel, command: [python3, -m, files]}",
		"o/mcp_providers/ldap_directory.yaml": "{id: ldap_directory, required_env: [SAMPLE_LDAP], streamable_http: {url: '${SAMPLE_LDAP}/mcp'}}",
		"o/mcp_providers/vision_comstar.yaml": "{id: vision_comstar, streamable_http: {url: 'http://vision.invalid/mcp'}}",
		"o/mcp_providers/._nextcloud.yaml":    "\x00\x05",
		"o/agent_providers/voice_responder.yaml": `id: client.voice_responder
name: Voice
description: Answers aloud.
role: Assistant
goal: Be brief.
backstory: |
  Lives in the hall.
type: ollama
ollama_host: workflow
selfcontained: false
verbose: false
allow_delegation: false
harness_profile: voice
system_prompt: "Say: little"
model: qwen2.5:14b-instruct
mcp_providers: [home_assistant, client.google_workspace, client.nextcloud, ldap_directory, vision_comstar]
skills: [one, two]`,
	})
	if err != nil {
		t.Fatal(err)
	}
	if got := c.Summary(); got != "providers [client.google_workspace ldap_directory client.nextcloud vision_comstar], agents [client.voice_responder]" {
		t.Error(got)
	}
	if warnings := strings.Join(c.Warnings, "\n"); strings.Count(warnings, "no provider") != 1 || !strings.Contains(warnings, `"home_assistant"`) {
		t.Error(warnings)
	}
	if voice := c.Policy().Agents["client.voice_responder"]; !voice.Conversational || len(voice.Providers) != 5 {
		t.Errorf("got %+v", voice)
	}
}

func TestSlowReplacesTheDefault(t *testing.T) {
	for text, want := range map[string]string{"": "media_* *arxiv* *web_search*", "slow: [Report_*]": "report_*", "slow: []": ""} {
		if c, err := load(t, map[string]string{"agent.yaml": text}); err != nil || strings.Join(c.Slow, " ") != want {
			t.Errorf("%q gave %q, %v", text, c.Slow, err)
		}
	}
}
