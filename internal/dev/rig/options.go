package rig

import (
	"os"
	"path/filepath"
	"testing"
)

// An Option changes how a hub or a terminal runs.
type Option func(*settings)

type settings struct {
	flags, env []string
	proxied    bool
	fullScreen bool
	programs   string // their folder, if not this tree's
}

// Flags adds flags to `serve` or `run`. They win over the rig's own.
func Flags(flags ...string) Option {
	return func(s *settings) { s.flags = append(s.flags, flags...) }
}

// Env adds NAME=value pairs to the program's environment.
func Env(variables ...string) Option {
	return func(s *settings) { s.env = append(s.env, variables...) }
}

// Proxied makes a terminal reach its hub through [Terminal.Link].
func Proxied() Option { return func(s *settings) { s.proxied = true } }

// FullScreen gives a terminal the usual 800×480 virtual screen. Without it, or a --config flag, it gets the
// smallest, since under the race detector drawing is most of what a terminal does.
func FullScreen() Option { return func(s *settings) { s.fullScreen = true } }

// Programs takes the programs from a folder, such as a release's. An empty one means this tree's again.
func Programs(dir string) Option { return func(s *settings) { s.programs = dir } }

func (s *settings) program(name string) string { return filepath.Join(s.programs, name) }

func (s *settings) apply(options []Option) {
	for _, option := range options {
		option(s)
	}
}

// Files writes texts, by their relative paths, into a new folder, and returns it.
func Files(t testing.TB, texts map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range texts {
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return dir
}
