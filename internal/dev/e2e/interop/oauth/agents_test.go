//go:build interop

package oauth

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"comstar/internal/dev/owner"
	"comstar/internal/dev/peer"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

func TestOAuthLoginOfCodex(t *testing.T) {
	const version = "0.177.3"
	peer.Meet(t, "Codex, OAuth login", version)
	program, node := filepath.Join(peer.NPM(t, "@openai/codex@"+version), "node_modules", ".bin", "codex"), peer.Node(t)
	if !rig.Isolated(t) {
		return
	}
	s := startSite(t, "")
	config := fmt.Sprintf("mcp_oauth_credentials_store = \"file\"\n[mcp_servers.comstar]\nurl = %q\n", s.url+"/mcp")
	home := rig.Files(t, map[string]string{".codex/config.toml": config})
	screen := &owner.Screen{}
	// Left to itself, it would name a metadata document on its maker's site.
	start(t, s.command(t, home, node, program, "mcp", "login", "comstar", "--oauth-client-registration", "dcr"), screen)
	approve(t, s, screen, "Successfully logged in")
}

func TestOAuthLoginOfOpencode(t *testing.T) {
	const version = "1.19.5"
	peer.Meet(t, "opencode, OAuth login", version)
	native := "opencode-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	program, node := filepath.Join(peer.NPM(t, "opencode-ai@"+version), "node_modules", native, "bin", "opencode"), peer.Node(t)
	if !rig.Isolated(t) {
		return
	}
	s := startSite(t, "")
	config := fmt.Sprintf(`{"mcp": {"comstar": {"type": "remote", "url": %q}}}`, s.url+"/mcp")
	home := rig.Files(t, map[string]string{".config/opencode/opencode.json": config})
	login, screen := s.command(t, home, node, program, "mcp", "auth", "comstar"), &owner.Screen{}
	login.Env = append(login.Env, "OPENCODE_DISABLE_MODELS_FETCH=1")
	start(t, login, screen)
	approve(t, s, screen, "Authentication successful")
}

func approve(t *testing.T, s *site, screen *owner.Screen, success string) {
	owner.Open(t, s.Hub).Approve(screen.NextURL(t), "ada", "")
	wait.For(t, "the client to say "+success, func() bool { return strings.Contains(screen.String(), success) })
	s.WaitLog(`msg="created a token" .* user=ada .*oauth=`)
}
