// Package mcpconfig reads the part of a configuration that hub and bridge share: hosted servers and services.
package mcpconfig

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"comstar/internal/mcp/hosted"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/terminal"
	"comstar/internal/service"
	"comstar/internal/service/operation"
)

// Providers is embedded in both programs' configurations.
type Providers struct {
	MCP struct {
		At        yamlfile.At
		Providers []struct {
			At   yamlfile.At
			Path string `yaml:"path"`
		} `yaml:"providers"`
		Services       []*service.Entry `yaml:"services"`
		KeepOperations time.Duration    `yaml:"keep_operations"`
		RetryWindow    time.Duration    `yaml:"retry_window"`
	} `yaml:"mcp"`
	Overlay string `yaml:"overlay"`

	Hosted []hosted.Spec
	ids    map[string]string // where each provider's id was claimed
}

// Resolve reads the files that this part refers to. At is that of the file's top level.
func (p *Providers) Resolve(at yamlfile.At) {
	p.ids = map[string]string{terminal.ID: "comstar itself", "vision": "comstar itself"}
	var files []string
	if p.Overlay != "" {
		p.Overlay = at.Path(p.Overlay)
		if info, err := os.Stat(p.Overlay); err != nil || !info.IsDir() {
			at.Errorf("overlay", "there is no folder %s; overlay names the one that holds mcp_providers and agent_providers", p.Overlay)
		} else {
			files = YAMLFiles(at, filepath.Join(p.Overlay, "mcp_providers"))
			if len(files)+len(YAMLFiles(at, filepath.Join(p.Overlay, "agent_providers"))) == 0 {
				at.Warnf("overlay", "%s holds no mcp_providers/*.yaml or agent_providers/*.yaml", p.Overlay)
			}
		}
	}
	for _, entry := range p.MCP.Providers {
		if file, ok := existing(entry.At, entry.Path); ok {
			files = append(files, file)
		}
	}
	for _, file := range files {
		if spec, ok := hosted.Load(file, at.Report()); ok && p.Claim(spec.At, spec.ProviderID()) {
			p.Hosted = append(p.Hosted, spec)
		}
	}
	p.MCP.Services = slices.DeleteFunc(p.MCP.Services, func(entry *service.Entry) bool {
		return entry == nil || !entry.Resolve() || !p.Claim(entry.At, entry.Definition.Name)
	})
	if p.MCP.At.Has("keep_operations") && p.MCP.KeepOperations < time.Hour {
		p.MCP.At.Errorf("keep_operations", "keep_operations takes 1h or more, since a key is forgotten with its operation")
	}
	if p.MCP.At.Has("retry_window") && p.MCP.RetryWindow < time.Second {
		p.MCP.At.Errorf("retry_window", "retry_window takes 1s or more, such as 10m")
	}
}

// Operations is what the configuration says about the journal.
func (p *Providers) Operations() operation.Settings {
	return operation.Settings{Keep: p.MCP.KeepOperations, RetryWindow: p.MCP.RetryWindow}
}

// Claim takes an id for the provider at this place, or reports that another has it.
func (p *Providers) Claim(at yamlfile.At, id string) bool {
	if owner, taken := p.ids[strings.ToLower(id)]; taken {
		at.Errorf("id", "the provider id %s is already taken, by %s; choose another", id, owner)
		return false
	}
	p.ids[strings.ToLower(id)] = at.File
	return true
}

// existing resolves the value of a path key.
func existing(at yamlfile.At, path string) (string, bool) {
	file := at.Path(path)
	if info, err := os.Stat(file); err != nil || info.IsDir() {
		at.Errorf("path", "there is no file %s; path is relative to %s", file, filepath.Base(at.File))
		return "", false
	}
	return file, true
}

// YAMLFiles lists a folder's YAML files, but not the hidden ones that editors and macOS leave.
func YAMLFiles(at yamlfile.At, dir string) (files []string) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		at.Errorf("overlay", "%s", err)
	}
	for _, entry := range entries {
		if kind := strings.ToLower(filepath.Ext(entry.Name())); (kind == ".yaml" || kind == ".yml") && entry.Name()[0] != '.' {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files
}

// Has reports whether a provider has this id, in lower case.
func (p *Providers) Has(id string) bool { return p.ids[id] != "" }

// IDs lists them.
func (p *Providers) IDs() []string { return slices.Sorted(maps.Keys(p.ids)) }
