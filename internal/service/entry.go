package service

import (
	"bytes"
	"cmp"
	"os"
	"slices"
	"strings"

	"comstar/internal/platform/yamlfile"
	"comstar/internal/service/driver"
	"comstar/internal/service/driver/backend"
)

const maxConcurrency = 256

// An Entry is one of a configuration's mcp.services.
type Entry struct {
	At           yamlfile.At
	Path         string       `yaml:"path"`
	Builtin      string       `yaml:"builtin"`
	Concurrency  *int         `yaml:"concurrency"`
	GuestAllowed bool         `yaml:"guest_allowed"`
	Backend      yamlfile.Raw `yaml:"backend"`

	Definition *Definition
	kind       string
	variables  []string // the values of those that the backend names, which `comstar add` can change
	open       driver.Opener
}

// Resolve reads the entry's file and backend, and reports their mistakes. It returns false if it has no Definition.
func (e *Entry) Resolve() bool {
	e.Concurrency = cmp.Or(e.Concurrency, new(4))
	if *e.Concurrency < 1 || *e.Concurrency > maxConcurrency {
		e.At.Errorf("concurrency", "concurrency takes 1 to %d", maxConcurrency)
	}
	name := strings.ToLower(strings.TrimSpace(e.Builtin))
	switch source := Builtin(name); {
	case (e.Path == "") == (name == ""):
		e.At.Errorf("path", "a service takes either path, its file, or builtin, one of %s", strings.Join(Builtins(), ", "))
	case e.Path != "":
		if source, err := yamlfile.Read(e.At.Path(e.Path)); err != nil {
			e.At.Errorf("path", "%s; path is relative to this file", err)
		} else {
			e.Definition = Parse(e.At.Path(e.Path), source, e.At.Report())
		}
	case source == nil:
		e.At.Errorf("builtin", "there is no built-in %q; the nearest is %s", e.Builtin, yamlfile.Nearest(name, Builtins()))
	default:
		e.Definition = Parse(name, source, e.At.Report())
	}
	if e.Definition != nil && e.Backend.Given() {
		e.kind, e.open = backend.Load(e.Backend, e.Definition.ForDriver())
		for _, text := range e.Backend.Texts() {
			e.variables = append(e.variables, os.Getenv(text))
		}
	}
	return e.Definition != nil
}

// sameDevice reports whether a driver opened for one entry serves the other too.
func (e *Entry) sameDevice(other *Entry) bool {
	return bytes.Equal(e.Definition.Source, other.Definition.Source) && e.Backend.Equal(other.Backend) &&
		slices.Equal(e.variables, other.variables)
}
