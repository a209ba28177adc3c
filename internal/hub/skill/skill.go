// Package skill turns a skill's entities into one call of a service's method.
package skill

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/tool"
	"comstar/internal/service"
	"comstar/internal/service/operation"
)

var (
	namePattern = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9_-]{0,57}$`)
	placeholder = regexp.MustCompile(`(?i)\{\s*entities\.([a-z][a-z0-9_-]{0,63})\s*\}`)
)

// A Skill is one of skills/*.yaml, checked against its service.
type Skill struct {
	Name string
	At   yamlfile.At
	// Entities are its tool's arguments.
	Entities tool.Fields
	// Phrases run it when they are spoken.
	Phrases []Phrase

	reply        string
	description  string
	service      string
	guestAllowed bool
	method       service.Method
	mappings     []mapping
}

// A mapping gives one parameter its value: a constant, one entity, or text with entities in it.
type mapping struct {
	parameter tool.Field
	template  string
	entities  []string
	whole     bool // the template is one entity and nothing else
}

// needed reports whether the method cannot do without the parameter.
func (m mapping) needed() bool { return m.parameter.Required && m.parameter.Default == nil }

type file struct {
	At          yamlfile.At
	Name        string   `yaml:"name"` // a skill is named by its file; this is for its readers
	Version     string   `yaml:"version"`
	Description string   `yaml:"description"`
	Phrases     []string `yaml:"phrases"`
	Reply       string   `yaml:"reply"`
	Handler     struct {
		At      yamlfile.At
		Type    string                   `yaml:"type"`
		Service string                   `yaml:"service"`
		Method  string                   `yaml:"method"`
		Mapping yamlfile.Entries[string] `yaml:"parameter_mapping"`
	} `yaml:"handler"`
}

// Load reads a skill and reports its mistakes. It returns nil if it could not find its method.
func Load(path string, services []*service.Entry, report *yamlfile.Report) *Skill {
	var f file
	if !report.Load(path, &f) {
		return nil
	}
	h := f.Handler
	s := &Skill{Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), At: f.At}
	s.service = strings.ToLower(strings.TrimSpace(h.Service))
	if !namePattern.MatchString(s.Name) {
		f.At.Errorf("", "a skill is named by its file; rename it with up to 58 letters, digits, - and _")
	}
	if !strings.EqualFold(strings.TrimSpace(h.Type), "deterministic") {
		h.At.Errorf("type", "handler.type takes deterministic")
	}
	var names []string
	for _, entry := range services {
		names = append(names, entry.Definition.Name)
	}
	i := slices.Index(names, s.service)
	if i < 0 {
		h.At.Errorf("service", "there is no service %q; mcp.services has %v", h.Service, names)
		return nil
	}
	var found bool
	s.method, found = services[i].Definition.Method(strings.TrimSpace(h.Method))
	if !found {
		h.At.Errorf("method", "%s has no method %q; it has %v", s.service, h.Method, services[i].Definition.MethodNames())
		return nil
	}
	s.guestAllowed = services[i].GuestAllowed
	for _, entry := range h.Mapping {
		s.addMapping(entry)
	}
	for _, parameter := range s.method.Input {
		mapped := slices.ContainsFunc(h.Mapping, func(e yamlfile.Entry[string]) bool { return e.Key == parameter.Name })
		if parameter.Required && parameter.Default == nil && !mapped {
			h.At.Errorf("parameter_mapping", "%s needs %s; map it, as in %[2]s: \"{entities.%[2]s}\"", s.method.Name, parameter.Name)
		}
	}
	s.description = cmp.Or(f.Description, s.summary())
	s.addSpeech(f)
	return s
}

// summary describes a skill that does not describe itself, so that a model can tell it from its method's own tool.
func (s *Skill) summary() string {
	var settings []string
	for _, m := range s.mappings {
		switch {
		case m.entities == nil && !m.parameter.Secret:
			settings = append(settings, fmt.Sprintf("%s set to %.80q", m.parameter.Name, m.template))
		case m.entities != nil && (!m.whole || m.entities[0] != m.parameter.Name):
			settings = append(settings, m.parameter.Name+" from "+strings.Join(m.entities, " and "))
		}
	}
	summary := fmt.Sprintf("A shortcut for %s of %s", s.method.Name, s.service)
	if len(settings) > 0 {
		summary += ", with " + strings.Join(settings, ", ")
	}
	return summary + "."
}

func (s *Skill) addMapping(entry yamlfile.Entry[string]) {
	parameter, ok := s.method.Input.Find(entry.Key)
	if !ok {
		entry.At.Errorf("", "%s has no parameter %q; it has %v", s.method.Name, entry.Key, s.method.Input.Names())
		return
	}
	m := mapping{parameter: parameter, template: entry.Value}
	for _, match := range placeholder.FindAllStringSubmatch(m.template, -1) {
		m.entities, m.whole = append(m.entities, match[1]), match[0] == strings.TrimSpace(m.template)
	}
	if rest := placeholder.ReplaceAllString(m.template, ""); parameter.Type != tool.List && strings.ContainsAny(rest, "{}") {
		entry.At.Errorf("", "the only placeholder is {entities.NAME}")
	} else if _, err := parameter.Parse(m.template); err != nil && m.entities == nil {
		entry.At.Errorf("", "%s", err)
	}
	for _, name := range m.entities {
		if name == operation.KeyArgument || name == operation.RepeatArgument {
			entry.At.Errorf("", "an entity cannot be named %s", name)
		}
		entity := tool.Field{Type: tool.String}
		if m.whole {
			entity = parameter
		}
		entity.Name, entity.Required = name, m.needed()
		i := slices.IndexFunc(s.Entities, func(known tool.Field) bool { return known.Name == name })
		if i < 0 {
			s.Entities = append(s.Entities, entity)
			continue
		}
		s.Entities[i].Required = s.Entities[i].Required || entity.Required
		s.Entities[i].Default = nil // each parameter has its own
	}
	s.mappings = append(s.mappings, m)
}
