//go:build interop

package clients

import (
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

// platform ends the name of an npm package that holds a native program.
var platform = "linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)

const claudePackage, claudeVersion = "@anthropic-ai/claude-code", "2.1.358"

func TestClaudeCode(t *testing.T) {
	h := meet(t, "Claude Code", claudePackage, claudeVersion)
	if h == nil {
		return
	}
	m, agent := h.claudeCode(t, h.scripted)
	h.converse(t, m, agent)
}

func (h *house) claudeCode(t *testing.T, next plan) (*model, *exec.Cmd) {
	m := startModel(t, next, anthropicMessages, "mcp__comstar__")
	h.paste(t, "claude-code", "~/.claude.json")
	env := []string{
		"ANTHROPIC_API_KEY=made-up", "ANTHROPIC_BASE_URL=" + m.URL,
		"ENABLE_TOOL_SEARCH=false", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
	}
	return m, h.command(t, env, claudePackage+"-"+platform+"/claude", "-p", "hi", "--allowedTools", "mcp__comstar")
}

const codexModel = `model = "scripted"
model_provider = "scripted"

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
`

// codexApproval is what docs/reference/clients.md says to add for a tool.
const codexApproval = `
[mcp_servers.comstar.tools.media_play]
approval_mode = "approve"

[mcp_servers.comstar.tools.show]
approval_mode = "approve"
`

// Codex has leave only for the tools that fetch a URL, so it runs the other tools because it trusts their annotations.
func TestCodex(t *testing.T) {
	h := meet(t, "Codex", "@openai/codex", "0.177.3")
	if h == nil {
		return
	}
	m := startModel(t, h.scripted, openAIResponses, "")
	h.write(t, "~/.codex/config.toml", fmt.Sprintf(codexModel, m.URL))
	h.paste(t, "codex", "~/.codex/config.toml")
	h.write(t, "~/.codex/config.toml", codexApproval)
	h.converse(t, m, h.command(t, []string{"SCRIPTED_KEY=made-up"}, ".bin/codex", "exec", "--skip-git-repo-check", "hi"))
}

func TestGeminiCLI(t *testing.T) {
	h := meet(t, "Gemini CLI", "@google/gemini-cli", "0.72.0")
	if h == nil {
		return
	}
	m := startModel(t, h.scripted, gemini, "mcp_comstar_")
	h.paste(t, "gemini", "~/.gemini/settings.json")
	// A project's settings choose the kind of key, so that the user's hold only what was printed.
	h.write(t, "work/.gemini/settings.json", `{"security": {"auth": {"selectedType": "gemini-api-key"}}}`)
	env := []string{"GEMINI_API_KEY=made-up", "GOOGLE_GEMINI_BASE_URL=" + m.URL, "GEMINI_CLI_TRUST_WORKSPACE=true"}
	cmd := h.command(t, env, ".bin/gemini", "-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-p", "hi")
	cmd.Dir += "/work"
	h.converse(t, m, cmd)
}

const opencodeModel = `{
  "model": "scripted/scripted",
  "provider": {"scripted": {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": "%s/v1", "apiKey": "made-up"},
    "models": {"scripted": {"modalities": {"input": ["text", "image"], "output": ["text"]}}}
  }}
}`

func TestOpencode(t *testing.T) {
	h := meet(t, "opencode", "opencode-ai", "1.19.5")
	if h == nil {
		return
	}
	m := startModel(t, h.scripted, openAIChat, "comstar_")
	h.paste(t, "opencode", "~/.config/opencode/opencode.json")
	env := []string{"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_CONFIG_CONTENT=" + fmt.Sprintf(opencodeModel, m.URL)}
	h.converse(t, m, h.command(t, env, "opencode-"+platform+"/bin/opencode", "run", "hi"))
}

// converse runs an agent to its end, and checks what its model was sent.
func (h *house) converse(t *testing.T, m *model, agent *exec.Cmd) {
	t.Helper()
	stdout, stderr := h.run(t, agent)
	if !agent.ProcessState.Success() {
		t.Errorf("the agent ended with %v", agent.ProcessState)
	}
	first, answers := m.heard()
	h.checkInstructions(t, first)
	h.check(t, answers)
	if t.Failed() {
		t.Logf("the agent wrote:\n%s%s", stdout, stderr)
	}
}
