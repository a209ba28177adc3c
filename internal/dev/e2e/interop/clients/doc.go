// Package clients meets real MCP clients, each set up with only what `comstar connect` prints. Run it with `make interop`.
package clients
