// Package connect says what to paste into each MCP client that people use.
package connect

// A Client is one that comstar can set up.
type Client struct {
	ID   string // as typed after `comstar connect`
	Name string
}

// Clients lists them.
func Clients() []Client {
	return []Client{
		{"claude-code", "Claude Code"}, {"claude-desktop", "Claude Desktop"}, {"cursor", "Cursor"},
		{"vscode", "VS Code"}, {"open-webui", "Open WebUI"}, {"home-assistant", "Home Assistant"},
	}
}

// A Setup is what a person needs to connect one client. Paste holds the only copy of a secret.
type Setup struct {
	Token string   // its id
	Where string   // one sentence: where Paste goes
	Paste string   // exactly what to paste
	Notes []string // further steps, such as making the hub reachable; plain text, commands in `backticks`
}
