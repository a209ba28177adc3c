// Package hosted runs other people's MCP servers as providers. [Load] reads a
// provider file, and a [Group] serves what was read.
package hosted

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"comstar/internal/mcp/router"
	"comstar/internal/platform/yamlfile"
)

const defaultIdle = 10 * time.Minute

// A Spec is one of mcp_providers/*.yaml.
type Spec struct {
	yamlfile.Lenient
	At             yamlfile.At
	ID             string        `yaml:"id"`
	Alias          string        `yaml:"alias"`
	Transport      string        `yaml:"transport"`
	NPXPackage     string        `yaml:"npx_package"`
	Command        []string      `yaml:"command"`
	Args           []string      `yaml:"args"`
	EnvFrom        []string      `yaml:"env_from"`
	RequiredEnv    []string      `yaml:"required_env"`
	RequiresTokens bool          `yaml:"requires_tokens"`
	Adapter        string        `yaml:"adapter"`
	GuestAllowed   bool          `yaml:"guest_allowed"`
	Slow           bool          `yaml:"slow"`
	ReadOnly       []string      `yaml:"read_only"`
	Idempotent     []string      `yaml:"idempotent"`
	Sandbox        bool          `yaml:"sandbox"`
	LogStderr      bool          `yaml:"log_stderr"`
	HangTimeout    time.Duration `yaml:"hang_timeout"`
	IdleTimeout    time.Duration `yaml:"idle_timeout"`
	HTTP           struct {
		yamlfile.Lenient
		At      yamlfile.At
		URL     string                   `yaml:"url"`
		Headers yamlfile.Entries[string] `yaml:"headers"`
	} `yaml:"streamable_http"`
	Stdio struct {
		yamlfile.Lenient
		Command string                   `yaml:"command"`
		Args    []string                 `yaml:"args"`
		Env     yamlfile.Entries[string] `yaml:"env"`
	} `yaml:"stdio"`

	target   target
	problems []string // why it cannot run
}

// Load reads a provider file, and reports its mistakes.
func Load(path string, report *yamlfile.Report) (spec Spec, ok bool) {
	before := len(report.Errors)
	if !report.Load(path, &spec) {
		return spec, false
	}
	spec.checkNames()
	spec.checkTransport()
	spec.checkAdapter()
	spec.checkPatterns("read_only", spec.ReadOnly)
	spec.checkPatterns("idempotent", spec.Idempotent)
	if spec.At.Has("idle_timeout") && spec.IdleTimeout < 100*time.Millisecond {
		spec.At.Errorf("idle_timeout", "idle_timeout must be at least 100ms, such as 10m")
	}
	if spec.At.Has("hang_timeout") && spec.HangTimeout < 100*time.Millisecond {
		spec.At.Errorf("hang_timeout", "hang_timeout must be at least 100ms, such as 20s")
	}
	if spec.RequiresTokens && spec.GuestAllowed {
		spec.At.Warnf("guest_allowed", "guest_allowed has no effect with requires_tokens: a guest has no account")
	}
	if len(report.Errors) > before {
		return spec, false
	}
	spec.resolve()
	return spec, len(report.Errors) == before
}

func (s Spec) checkNames() {
	name := regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_.-]{0,63}$`)
	const takes = "a name of up to 64 letters, digits, _, . and -, starting with a letter"
	if !name.MatchString(s.ID) {
		s.At.Errorf("id", "id takes %s", takes)
	}
	if s.Alias != "" && (!name.MatchString(s.Alias) || s.Alias == "terminal") {
		s.At.Errorf("alias", "alias takes %s, other than terminal", takes)
	}
	s.checkVariables("env_from", s.EnvFrom)
	s.checkVariables("required_env", s.RequiredEnv)
}

func (s Spec) checkVariables(key string, names []string) {
	if slices.ContainsFunc(names, func(name string) bool { return name == "" || strings.ContainsAny(name, "=$, \t") }) {
		s.At.Errorf(key, "%s takes a list of variables' names, such as [API_KEY]; their values come from the environment", key)
	}
}

func (s Spec) checkTransport() {
	ways := 0
	for _, given := range []bool{s.NPXPackage != "", len(s.Command) > 0, s.Stdio.Command != "", s.remote()} {
		if given {
			ways++
		}
	}
	pinned := regexp.MustCompile(`^(@\w[\w.-]*/)?\w[\w.-]*@\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?$`)
	switch {
	case !slices.Contains([]string{"", "stdio", "stdio_tunnel", "streamable_http"}, s.Transport):
		s.At.Errorf("transport", "transport takes stdio, stdio_tunnel or streamable_http, not %.40q", s.Transport)
	case ways != 1:
		s.At.Errorf("command", "a provider needs exactly one of npx_package, command, stdio.command and streamable_http.url")
	case s.Transport == "streamable_http" && !s.remote(), s.Transport == "stdio" && s.remote():
		s.At.Errorf("transport", "transport stdio goes with npx_package or command, and streamable_http with streamable_http.url")
	case s.NPXPackage != "" && !pinned.MatchString(s.NPXPackage):
		s.At.Errorf("npx_package", "npx_package must be pinned to an exact version, as in name@1.2.3, not %.80q", s.NPXPackage)
	case s.remote() && s.RequiresTokens:
		s.At.Errorf("requires_tokens", "requires_tokens needs npx_package or command: tokens are never sent to a remote server")
	case len(s.Command) > 0 && s.Command[0] == "":
		s.At.Errorf("command", "command must start with a program")
	}
}

func (s Spec) remote() bool { return s.HTTP.URL != "" }

// clientID is the provider's id with stdio_tunnel, and on a terminal.
func (s Spec) clientID() string {
	return string(router.ClientID(cmp.Or(s.Alias, s.ID)))
}

// ProviderID is the id in the provider's URL.
func (s Spec) ProviderID() string {
	if s.Transport == "stdio_tunnel" {
		return s.clientID()
	}
	return s.ID
}

// Aliases are the other ids by which an allowlist may name it.
func (s Spec) Aliases() []string {
	names := []string{s.ID}
	if s.Alias != "" {
		names = append(names, s.Alias, s.clientID())
	}
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == s.ProviderID() })
}

func (s Spec) folder() string {
	folder, _ := filepath.Abs(filepath.Dir(s.At.File))
	return folder
}
