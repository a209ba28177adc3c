package httpdriver

import (
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"comstar/internal/driver"
	"comstar/internal/tool"
	"comstar/internal/yamlfile"
)

const keyMark = "{key}"

type config struct {
	driver.Section
	URL        string                   `yaml:"url"`
	StatusURL  string                   `yaml:"status_url"`
	TokenEnv   string                   `yaml:"token_env"`
	HeadersEnv yamlfile.Entries[string] `yaml:"headers_env"`
}

// Load is a driver.Loader. It serves any service.
func Load(section yamlfile.Raw, _ driver.Service) driver.Opener {
	var cfg config
	if !section.Decode(&cfg) {
		return nil
	}
	base := cfg.address("url", cfg.URL)
	if cfg.At.Has("status_url") {
		status := cfg.address("status_url", cfg.StatusURL)
		if status != nil && !strings.Contains(status.Path+status.RawQuery, keyMark) {
			cfg.At.Errorf("status_url", "status_url needs %s where the operation's key goes", keyMark)
		}
	}
	header, missing := cfg.credentials()
	return func(driver.Env) (driver.Driver, error) {
		d := &device{base: base, header: header, missing: missing}
		if cfg.StatusURL != "" {
			return asker{d, cfg.StatusURL}, nil
		}
		return d, nil
	}
}

func (c config) address(key, text string) *url.URL {
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || address.Fragment != "" || address.Scheme != "http" && address.Scheme != "https" {
		c.At.Errorf(key, "%s takes an address such as http://127.0.0.1:9000", key)
		return nil
	}
	return address
}

// credentials reads the environment. Missing is what calls answer if it lacks something.
func (c config) credentials() (header http.Header, missing error) {
	header = http.Header{}
	add := func(key, name, prefix, variable string) {
		if !regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString(variable) {
			c.At.Errorf(key, "%s takes the name of an environment variable, not its value", key)
			return
		}
		value := strings.TrimSpace(os.Getenv(variable))
		if value == "" || strings.ContainsFunc(value, unicode.IsControl) {
			c.At.Warnf(key, "%s is not set to one line of text, so this service is unavailable", variable)
			missing = tool.Faultf(tool.Unavailable, "%s is not set to one line of text", variable).WithHint("set it, and restart")
		}
		header.Set(name, prefix+value)
	}
	if c.At.Has("token_env") {
		add("token_env", "Authorization", "Bearer ", c.TokenEnv)
	}
	for _, entry := range c.HeadersEnv {
		name := http.CanonicalHeaderKey(entry.Key)
		taken := header[name] != nil || slices.Contains([]string{"Host", "Content-Type", "Content-Length", "Idempotency-Key"}, name)
		if taken || !regexp.MustCompile(`^[\w-]+$`).MatchString(name) {
			c.At.Errorf("headers_env", "the header %q is malformed, or is set already", entry.Key)
		}
		add("headers_env", name, "", entry.Value)
	}
	return header, missing
}
