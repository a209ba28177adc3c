package service

import (
	"cmp"
	"embed"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"comstar/internal/mcp/router"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
	"comstar/internal/service/driver/alert"
	"comstar/internal/service/operation"
	"comstar/internal/service/schedule"
)

// Limits on one service file.
const (
	maxMethods  = 128
	maxAttempts = 20
	maxTimeout  = 10 * time.Minute
)

var (
	//go:embed builtin/*.yaml
	builtins embed.FS

	namePattern   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z][a-z0-9._-]{0,63}$`) })
	memberPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_-]{0,63}$`) })
)

// A Definition is a service's file, checked.
type Definition struct {
	Name, Version, Description string
	Methods                    []Method
	Source                     []byte
}

// A Method is one thing that a service does.
type Method struct {
	driver.Method
	Description string
	Priority    schedule.Priority
	Slow        bool
	Destructive bool
	OpenWorld   bool
	Timeout     time.Duration // of one attempt
	Attempts    int
	Backoff     time.Duration
}

type definitionFile struct {
	At          yamlfile.At
	Name        string       `yaml:"name"`
	Version     string       `yaml:"version"`
	Description string       `yaml:"description"`
	Methods     []methodFile `yaml:"methods"`
}

type methodFile struct {
	At          yamlfile.At
	Name        string                      `yaml:"name"`
	Description string                      `yaml:"description"`
	Input       yamlfile.Entries[fieldFile] `yaml:"input"`
	Output      yamlfile.Entries[fieldFile] `yaml:"output"`
	SideEffect  *bool                       `yaml:"side_effect"`
	Idempotent  bool                        `yaml:"idempotent"`
	Destructive *bool                       `yaml:"destructive"`
	OpenWorld   *bool                       `yaml:"open_world"`
	TimeoutMs   *int                        `yaml:"timeout_ms"`
	Priority    string                      `yaml:"priority"`
	Slow        bool                        `yaml:"slow"`
	Retry       struct {
		At          yamlfile.At
		MaxAttempts *int `yaml:"max_attempts"`
		BackoffMs   int  `yaml:"backoff_ms"`
	} `yaml:"retry"`
}

// Builtins lists the services whose files are embedded.
func Builtins() (names []string) {
	files, _ := builtins.ReadDir("builtin")
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file.Name(), ".yaml"))
	}
	return names
}

// Builtin returns an embedded service's file, or nil.
func Builtin(name string) []byte {
	source, _ := builtins.ReadFile("builtin/" + name + ".yaml")
	return source
}

// Parse reads a service's file, and reports its mistakes. It returns nil if nothing could be read.
func Parse(path string, source []byte, report *yamlfile.Report) *Definition {
	var file definitionFile
	if !report.Decode(path, source, &file) {
		return nil
	}
	d := &Definition{
		Name: strings.ToLower(strings.TrimSpace(file.Name)), Version: file.Version, Description: file.Description, Source: source,
	}
	if !namePattern().MatchString(d.Name) || d.Name == terminal.Alias || router.ID(d.Name).Reserved() {
		file.At.Errorf("name",
			"name takes up to 64 of a-z, 0-9, dot, - and _, such as home.lights, and may not be terminal, or start with client. or skill.")
	}
	if len(file.Methods) == 0 || len(file.Methods) > maxMethods {
		file.At.Errorf("methods", "methods takes a list of 1 to %d methods", maxMethods)
	}
	for _, written := range file.Methods {
		m := written.check()
		m.setHints(d.Name, written)
		if _, twice := d.Method(m.Name); twice {
			written.At.Errorf("name", "the method %s is defined twice", m.Name)
		}
		d.Methods = append(d.Methods, m)
	}
	return d
}

// Method finds a method by name.
func (d *Definition) Method(name string) (Method, bool) {
	if i := slices.IndexFunc(d.Methods, func(m Method) bool { return m.Name == name }); i >= 0 {
		return d.Methods[i], true
	}
	return Method{}, false
}

// MethodNames lists the methods.
func (d *Definition) MethodNames() (names []string) {
	for _, m := range d.Methods {
		names = append(names, m.Name)
	}
	return names
}

// ForDriver is what a backend is loaded for.
func (d *Definition) ForDriver() driver.Service {
	s := driver.Service{Name: d.Name}
	for _, m := range d.Methods {
		s.Methods = append(s.Methods, m.Method)
	}
	return s
}

func (f methodFile) check() Method {
	m := Method{
		Method: driver.Method{
			Name: strings.TrimSpace(f.Name), Input: checkFields(f.Input, true), Output: checkFields(f.Output, false),
			SideEffect: f.SideEffect == nil || *f.SideEffect,
		},
		Description: f.Description, Slow: f.Slow,
		Timeout:  time.Duration(*cmp.Or(f.TimeoutMs, new(10_000))) * time.Millisecond,
		Attempts: *cmp.Or(f.Retry.MaxAttempts, new(1)),
		Backoff:  time.Duration(f.Retry.BackoffMs) * time.Millisecond,
	}
	m.Idempotent = f.Idempotent || !m.SideEffect
	m.Priority = schedule.Priority(slices.Index([]string{"P0", "P1", "P2"}, cmp.Or(strings.ToUpper(strings.TrimSpace(f.Priority)), "P1")))
	if !memberPattern().MatchString(m.Name) {
		f.At.Errorf("name", "a method's name takes up to 64 letters, digits, - and _, such as set_state")
	}
	if slices.ContainsFunc(m.Output, func(field tool.Field) bool { return field.Secret }) && m.SideEffect {
		f.At.Errorf("output", "a side effect's output is journalled, so it cannot be secret")
	}
	if m.Priority < 0 {
		f.At.Errorf("priority", "priority takes P0, P1 or P2")
	}
	if m.Timeout <= 0 || m.Timeout > maxTimeout {
		f.At.Errorf("timeout_ms", "timeout_ms takes 1 to %d", maxTimeout.Milliseconds())
	}
	if m.Attempts < 1 || m.Attempts > maxAttempts {
		f.Retry.At.Errorf("max_attempts", "max_attempts takes 1 to %d", maxAttempts)
	}
	if m.Backoff < 0 || m.Backoff > maxTimeout {
		f.Retry.At.Errorf("backoff_ms", "backoff_ms takes 0 to %d", maxTimeout.Milliseconds())
	}
	return m
}

// Spec is the method as a tool.
func (m Method) Spec(service string) tool.Spec {
	spec := tool.Spec{
		Name: m.Name, Description: cmp.Or(m.Description, "Run "+m.Name+" of the service "+service+"."),
		Title: tool.InWords(service) + ": " + tool.InWords(m.Name), Destructive: m.Destructive, OpenWorld: m.OpenWorld,
		Input: slices.Clone(m.Input), Output: slices.Clone(m.Output),
		Traits: tool.Traits{
			ReadOnly: !m.SideEffect, Idempotent: m.Idempotent,
			Slow: m.Slow || m.Priority == schedule.P2, Urgent: m.Priority == schedule.P0,
		},
	}
	if m.SideEffect {
		spec.Input = append(spec.Input, operation.KeyField)
		for i := range spec.Output {
			spec.Output[i].Required = false // an operation settled by hand has no output
		}
	}
	if !m.Idempotent {
		spec.Input = append(spec.Input, operation.RepeatField)
	}
	return spec
}

// RoomArgument says how the method is told its room.
// The alerts need none, since their driver takes "all" as the token's own rooms.
func (m Method) RoomArgument(service string) router.RoomArgument {
	argument := roomArgument(m.Input)
	argument.NarrowsAll = service == alert.Name
	return argument
}

func roomArgument(fields tool.Fields) router.RoomArgument {
	argument := router.RoomArgument{Lists: map[string]router.RoomArgument{}}
	for _, f := range fields {
		switch {
		case f.Type == tool.List:
			argument.Lists[f.Name] = roomArgument(f.Items)
		case strings.EqualFold(f.Name, "room") && (f.Type == tool.String || f.Type == tool.Enum):
			argument.Name = f.Name
			argument.Default, _ = f.Default.(string)
			if !f.Secret {
				argument.Audited = f.Name
			}
		}
	}
	return argument
}
