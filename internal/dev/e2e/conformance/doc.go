// Package conformance scores one MCP server with the official suite: directly,
// through a hub, and through a hub and a tunnel. Run it with `make conformance`.
package conformance
