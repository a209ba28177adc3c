package hosted

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"comstar/internal/platform/endpoint"
)

// A target is a spec with the environment filled in. Equal targets are the same server.
type target struct {
	command []string
	dir     string
	env     []string
	url     *url.URL // nil for a child
	header  http.Header
	secrets []string
	perUser bool
	idle    time.Duration

	// For a child:
	adapter    string // a key of adapters, or empty
	unconfined bool
	logStderr  bool
	hang       time.Duration

	unset       []string // optional variables that have no value
	problem     string   // why it cannot run at all
	fingerprint string   // of what decides its tools
}

// getenv returns what the provider file gives a child for this variable, in any letter case.
func (t *target) getenv(name, otherwise string) string {
	for _, variable := range slices.Backward(t.env) {
		key, value, _ := strings.Cut(variable, "=")
		if strings.EqualFold(key, name) {
			return value
		}
	}
	return otherwise
}

func (s *Spec) resolve() {
	t := &s.target
	t.perUser, t.idle = s.RequiresTokens, cmp.Or(s.IdleTimeout, defaultIdle)
	for _, name := range slices.Concat(s.RequiredEnv, s.EnvFrom) {
		if t.fromAccount(name) {
			continue
		}
		if value := os.Getenv(name); value != "" {
			t.env, t.secrets = append(t.env, name+"="+value), append(t.secrets, value)
		} else if slices.Contains(s.RequiredEnv, name) {
			s.disable("required_env", name+" is not set")
		} else {
			t.unset = append(t.unset, name)
			s.At.Warnf("env_from", "%s is not set, so %s runs without it", name, s.ID)
		}
	}
	if s.remote() {
		s.resolveURL()
	} else {
		s.resolveCommand()
	}
	decisive := fmt.Appendf(nil, "%q %q %q %q%s", t.command, t.dir, s.EnvFrom, t.unset, t.adapter)
	t.fingerprint = fmt.Sprintf("%x", sha256.Sum256(decisive))
}

func (s *Spec) resolveCommand() {
	t := &s.target
	t.command, t.dir = slices.Concat(s.Command, s.Args), s.folder()
	t.adapter = s.Adapter
	t.unconfined = s.At.Has("sandbox") && !s.Sandbox
	t.logStderr, t.hang = s.LogStderr, cmp.Or(s.HangTimeout, defaultHang)
	if s.Stdio.Command != "" {
		t.command = nil
		for _, word := range slices.Concat([]string{s.Stdio.Command}, s.Stdio.Args, s.Args) {
			t.command = append(t.command, s.expand("stdio", word))
		}
	}
	for _, variable := range s.Stdio.Env {
		if !t.fromAccount(variable.Key) {
			t.env = append(t.env, variable.Key+"="+s.expand("stdio", variable.Value))
		}
	}
	if s.NPXPackage != "" {
		t.command = slices.Concat([]string{"npx", "-y", s.NPXPackage}, s.Args)
		for _, name := range []string{"npm_config_registry", "NPM_CONFIG_REGISTRY", "npm_config_cache", "NPM_CONFIG_CACHE"} {
			if value := os.Getenv(name); value != "" {
				t.env, t.secrets = append(t.env, name+"="+value), append(t.secrets, value)
			}
		}
	}
}

func (s *Spec) resolveURL() {
	t := &s.target
	address := s.expand("streamable_http", s.HTTP.URL)
	t.header = http.Header{}
	for _, header := range s.HTTP.Headers {
		value := s.expand("streamable_http", header.Value)
		if !regexp.MustCompile(`^[\w.-]+$`).MatchString(header.Key) {
			s.HTTP.At.Errorf("headers", "%.40q is not the name of a header", header.Key)
		} else if strings.ContainsFunc(value, unicode.IsControl) {
			s.disable("streamable_http", "the header "+header.Key+" holds a line break")
		}
		t.header.Set(header.Key, value)
		t.secrets = append(t.secrets, value)
	}
	parsed := endpoint.HTTP(address)
	switch {
	case t.problem != "":
	case parsed != nil:
		t.url, t.secrets = parsed, append(t.secrets, address, parsed.RawQuery, parsed.Path)
	case address == s.HTTP.URL:
		s.HTTP.At.Errorf("url", "url takes an address such as http://127.0.0.1:8123/mcp")
	default:
		s.disable("streamable_http", "its variables do not make url an http or https address")
	}
}

// expand replaces each ${NAME}.
func (s *Spec) expand(key, text string) string {
	return regexp.MustCompile(`\$\{[^}]*\}`).ReplaceAllStringFunc(text, func(reference string) string {
		name := reference[2 : len(reference)-1]
		value := strings.TrimSpace(os.Getenv(name))
		if s.target.fromAccount(name) {
			s.At.Errorf(key, "with requires_tokens, %s comes from each user's account; leave it out", name)
		}
		if value == "" {
			s.disable(key, name+" is not set")
		}
		s.target.secrets = append(s.target.secrets, value)
		return value
	})
}

func (s *Spec) disable(key, why string) {
	if !slices.Contains(s.problems, why) {
		s.At.Warnf(key, "%s is unavailable: %s", s.ID, why)
		s.problems = append(s.problems, why)
		s.target.problem = strings.Join(s.problems, "; ")
	}
}
