// Package connect says what to paste into each MCP client that people use, and at which URL it finds the hub.
package connect

import (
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
	codex         = "codex"
	gemini        = "gemini"
	opencode      = "opencode"
	cursor        = "cursor"
	vsCode        = "vscode"
	openWebUI     = "open-webui"
	homeAssistant = "home-assistant"
	inspector     = "inspector"
	mcpRemote     = "mcp-remote"
)

// A Client is one that comstar can set up.
type Client struct {
	ID   string // as typed after `comstar connect`
	Name string
}

// Clients lists them.
func Clients() []Client {
	return []Client{
		{claudeCode, "Claude Code"}, {claudeDesktop, "Claude Desktop"}, {codex, "Codex"}, {gemini, "Gemini CLI"},
		{opencode, "opencode"}, {cursor, "Cursor"}, {vsCode, "VS Code"}, {openWebUI, "Open WebUI"},
		{homeAssistant, "Home Assistant"}, {inspector, "MCP Inspector"}, {mcpRemote, "mcp-remote"},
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
	// Warnings say how the token may reach less than was meant.
	Warnings []string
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
	if note := access.ExpiryNote(token); note != "" {
		setup.Notes = append(setup.Notes, note)
	}
	return setup
}
