// Package build says which release this binary is.
package build

// Version is set by the linker.
var Version = "dev"
