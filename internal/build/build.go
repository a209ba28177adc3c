// Package build says which release this binary is, and whose updates it takes.
package build

// These are set by the linker.
var (
	Version = "dev"
	// UpdateKey is the builder's public key, as minisign prints it.
	UpdateKey = ""
)
