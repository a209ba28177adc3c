package connect

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"comstar/internal/hub/access"
)

// patience is how long a client is told to wait for a call. It outlasts a slow tool's deadline, so that the hub's answer arrives.
const patience = 630 * time.Second

// mcpRemotePackage is pinned because it is handed the token.
const mcpRemotePackage = "mcp-remote@0.18.3"

const codexTable = `[mcp_servers.comstar]
url = %q
http_headers = { Authorization = %q }
tool_timeout_sec = %.0f`

// A server is one entry of a client's JSON file.
type server struct {
	Type    string            `json:"type,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`

	OAuth          *bool `json:"oauth,omitempty"`          // opencode's
	Timeout        int64 `json:"timeout,omitempty"`        // in milliseconds
	RequestTimeout int64 `json:"requestTimeout,omitempty"` // the same, as the Inspector names it
}

func (s server) under(key string) string {
	text, _ := json.MarshalIndent(map[string]map[string]server{key: {"comstar": s}}, "", "  ")
	return string(text)
}

func (c Client) instructions(hub Target, secret string) Setup {
	endpoint := hub.URL + "/mcp"
	remote := server{Type: "http", URL: endpoint, Headers: map[string]string{"Authorization": "Bearer " + secret}}
	switch c.ID {
	case claudeCode:
		remote.Timeout = patience.Milliseconds()
		return Setup{
			Where: "Merge this into ~/.claude.json for every project, or into .mcp.json for one, then restart Claude Code.",
			Paste: remote.under("mcpServers"),
			Notes: []string{"Do not commit a .mcp.json that holds the token: add it to .gitignore."},
		}
	case claudeDesktop:
		relay := server{Command: hub.Program, Args: []string{"stdio", "--url", endpoint}, Env: map[string]string{"COMSTAR_TOKEN": secret}}
		return Setup{
			Where: "Merge this into claude_desktop_config.json (Settings > Developer > Edit Config), then quit and reopen Claude Desktop.",
			Paste: relay.under("mcpServers"),
			Notes: []string{"If Claude Desktop is on another machine, put comstar there too, and change \"command\" to its full path: " +
				"the app does not have your shell's PATH."},
		}
	case codex:
		return Setup{
			Where: "Add this to the end of ~/.codex/config.toml, in place of any earlier [mcp_servers.comstar], then restart Codex.",
			Paste: fmt.Sprintf(codexTable, endpoint, "Bearer "+secret, patience.Seconds()),
		}
	case gemini:
		remote.Timeout = patience.Milliseconds()
		return Setup{
			Where: "Merge this into ~/.gemini/settings.json, then restart Gemini CLI.",
			Paste: remote.under("mcpServers"),
			Notes: []string{"Gemini CLI connects only while it runs in a folder that you have trusted."},
		}
	case opencode:
		remote.Type, remote.OAuth, remote.Timeout = "remote", new(false), patience.Milliseconds()
		return Setup{Where: "Merge this into ~/.config/opencode/opencode.json, then restart opencode.", Paste: remote.under("mcp")}
	case inspector:
		remote.RequestTimeout = patience.Milliseconds()
		return Setup{
			Where: "Merge this into ~/.mcp-inspector/mcp.json, then start MCP Inspector.",
			Paste: remote.under("mcpServers"),
			Notes: []string{"It needs Inspector 2, on Node 24 or later. " +
				"Try `npx @modelcontextprotocol/inspector --cli --server comstar --method tools/list`."},
		}
	case mcpRemote:
		return Setup{
			Where: "Merge this into the MCP settings of a client that can only start programs, then restart that client.",
			Paste: throughMCPRemote(endpoint, secret).under("mcpServers"),
			Notes: []string{"It needs Node. Where comstar is installed, `comstar connect claude-desktop` does the same without."},
		}
	case cursor:
		remote.Type = ""
		return Setup{Where: "Merge this into ~/.cursor/mcp.json, then restart Cursor.", Paste: remote.under("mcpServers")}
	case vsCode:
		return Setup{
			Where: "In VS Code, run the command \"MCP: Open User Configuration\", and merge this into the file that opens.",
			Paste: remote.under("servers"),
			Notes: []string{"It also works in a project's .vscode/mcp.json; do not commit that file."},
		}
	case openWebUI:
		return Setup{
			Where: "In Open WebUI, open Settings > Admin > Integrations and add a server with Type \"MCP (Streamable HTTP)\", URL " +
				endpoint + " and Auth \"Bearer\", and paste this as its Key.",
			Paste: secret,
			Notes: []string{"It needs Open WebUI 0.6.31 or later."},
		}
	}
	return Setup{
		Where: "In Home Assistant, open Settings > Devices & services > Add integration > Model Context Protocol, " +
			"and paste this as the URL.",
		Paste: hub.URL + access.SecretPath(secret),
		Notes: []string{
			"It needs Home Assistant 2026.2 or later.",
			"Then select it in your conversation agent's options. Home Assistant looks for new tools every 30 minutes.",
			"The URL is the password. The hub never logs it, but a reverse proxy or Home Assistant may.",
		},
	}
}

// throughMCPRemote keeps the secret off the command line: mcp-remote itself replaces ${NAME} in a header.
func throughMCPRemote(endpoint, secret string) server {
	seconds := fmt.Sprint(patience.Seconds())
	args := []string{
		"--yes", "--prefer-offline", mcpRemotePackage, endpoint, "--header", "Authorization:${COMSTAR_AUTHORIZATION}",
		"--no-oauth", "--transport", "http-only", "--headers-timeout", seconds, "--body-timeout", seconds,
	}
	if strings.HasPrefix(endpoint, "http:") {
		args = append(args, "--allow-http")
	}
	return server{Command: "npx", Args: args, Env: map[string]string{"COMSTAR_AUTHORIZATION": "Bearer " + secret}}
}
