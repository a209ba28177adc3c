// Package hosted has the hub host real servers from PyPI and npm, in `make interop`.
// `make test` runs the contract of workspace-mcp on a stand-in.
package hosted
