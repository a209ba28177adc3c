// Package connect says what to paste into each MCP client that people use, and at which URL it finds the hub.
package connect

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"comstar/internal/hub/access"
	"comstar/internal/platform/origin"
	"comstar/internal/protocol/caller"
)

const (
	claudeCode    = "claude-code"
	claudeDesktop = "claude-desktop"
	cursor        = "cursor"
	vsCode        = "vscode"
	openWebUI     = "open-webui"
	homeAssistant = "home-assistant"
)

// A Client is one that comstar can set up.
type Client struct {
	ID   string // as typed after `comstar connect`
	Name string
}

// Clients lists them.
func Clients() []Client {
	return []Client{
		{claudeCode, "Claude Code"}, {claudeDesktop, "Claude Desktop"}, {cursor, "Cursor"},
		{vsCode, "VS Code"}, {openWebUI, "Open WebUI"}, {homeAssistant, "Home Assistant"},
	}
}

// Find returns the client with this id.
func Find(id string) (Client, error) {
	var ids []string
	for _, client := range Clients() {
		if strings.EqualFold(client.ID, id) {
			return client, nil
		}
		ids = append(ids, client.ID)
	}
	return Client{}, fmt.Errorf("there is no client %.40q; choose one of %s, or use `comstar token create USER` for any other",
		id, strings.Join(ids, ", "))
}

// Shared reports whether the client is a server that several people use, and not one person's program.
func (c Client) Shared() bool { return c.ID == openWebUI || c.ID == homeAssistant }

// NeedsSecretURL reports whether the client has no field for a token.
func (c Client) NeedsSecretURL() bool { return c.ID == homeAssistant }

// A Target is the hub, as a client is to find it.
type Target struct {
	URL     string   // with no path
	Advice  []string // from [Site.Reach]
	Program string   // the absolute path of comstar
}

// A Setup is what a person needs to connect one client. Paste holds the only copy of a secret.
type Setup struct {
	Token string   // its id
	Where string   // one sentence: where Paste goes
	Paste string   // exactly what to paste
	Notes []string // further steps, such as making the hub reachable; plain text, commands in `backticks`
}

// Setup tells how to connect the client with a new token.
func (c Client) Setup(hub Target, token access.Token, secret string) Setup {
	setup := c.instructions(hub, secret)
	setup.Token = token.ID
	address, _ := url.Parse(hub.URL)
	local := address != nil && origin.Loopback(address.Hostname())
	if local && c.Shared() {
		setup.Notes = append(setup.Notes, fmt.Sprintf(
			"%s usually runs in a container or on another machine, where %s is not the hub. "+
				"If so, make the hub reachable and change the start of the URL; the secret stays valid.",
			c.Name, address.Hostname()))
	}
	setup.Notes = append(setup.Notes, hub.Advice...)
	if !local && strings.HasPrefix(hub.URL, "http:") {
		setup.Notes = append(setup.Notes, "Over plain HTTP the secret crosses the network unencrypted; "+
			"`comstar serve --tls-cert FILE --tls-key FILE` prevents that.")
	}
	if caller.Anonymous(token.User) {
		setup.Notes = append(setup.Notes, access.AnonymousNote(token.User))
	}
	setup.Notes = append(setup.Notes,
		fmt.Sprintf("The secret is shown only now, and acts as the user %s. `comstar token revoke %s` ends it.", token.User, token.ID))
	return setup
}

// A server is one entry of a client's JSON file.
type server struct {
	Type    string            `json:"type,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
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
			"Then select it in your conversation agent's options. Home Assistant looks for new tools every 30 minutes.",
			"The URL is the password. The hub never logs it, but a reverse proxy or Home Assistant may.",
		},
	}
}
