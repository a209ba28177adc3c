// Package conformance scores one MCP server with the official suite: directly, through a hub, and through
// a hub and a tunnel. It also scores the hub's own /mcp and its OAuth server, on the cases that apply.
// Run it with `make conformance`.
package conformance
