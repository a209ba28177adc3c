package terminal

import "time"

// The routes that a terminal serves through the tunnel. A route's bodies may
// gain fields; any other change takes a new version in its path.
const (
	// MCPPath, followed by a provider's alias, is that provider's MCP endpoint.
	MCPPath = "/mcp/"
	// Alias is client.terminal's.
	Alias = "terminal"
	// HelloPath takes a Hello and answers a Welcome, on connecting and every few minutes.
	HelloPath = "/v1/hello"
)

// Hello gives the terminal the time.
type Hello struct {
	Time time.Time `json:"time"` // with the hub's offset from UTC
}

// Welcome says what the terminal is.
type Welcome struct {
	Version string `json:"version"`
}
