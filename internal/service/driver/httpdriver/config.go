package httpdriver

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"comstar/internal/platform/endpoint"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/service/driver"
)

const keyMark = "{key}"

// Config is a device that takes posts. Another driver's section may embed it.
type Config struct {
	driver.Section
	URL        string                   `yaml:"url"`
	TokenEnv   string                   `yaml:"token_env"`
	HeadersEnv yamlfile.Entries[string] `yaml:"headers_env"`
}

// Check reports mistakes. Its driver is to be used only if there are none.
func (c Config) Check() (open func() driver.Driver) {
	fresh := c.check()
	return func() driver.Driver { return fresh() }
}

func (c Config) check() func() *device {
	base := c.address("url", c.URL)
	header, missing := c.credentials()
	return func() *device { return &device{base: base, header: header, missing: missing} }
}

// Load is a driver.Loader. It serves any service.
func Load(section yamlfile.Raw, _ driver.Service) driver.Opener {
	var cfg struct {
		Config
		StatusURL string `yaml:"status_url"`
	}
	if !section.Decode(&cfg) {
		return nil
	}
	open := cfg.check()
	if cfg.At.Has("status_url") {
		status := cfg.address("status_url", cfg.StatusURL)
		if status != nil && !strings.Contains(status.Path+status.RawQuery, keyMark) {
			cfg.At.Errorf("status_url", "status_url needs %s where the operation's key goes", keyMark)
		}
	}
	return func(driver.Env) (driver.Driver, error) {
		if cfg.StatusURL != "" {
			return asker{open(), cfg.StatusURL}, nil
		}
		return open(), nil
	}
}

func (c Config) address(key, text string) *url.URL {
	address := endpoint.HTTP(text)
	if address == nil {
		c.At.Errorf(key, "%s takes an address such as http://127.0.0.1:9000", key)
	}
	return address
}

// credentials reads the environment. Missing is what calls answer if it lacks something.
func (c Config) credentials() (header http.Header, missing error) {
	header = http.Header{}
	add := func(key, name, prefix, variable string) {
		value, unset := driver.Secret(c.At, key, variable)
		missing = cmp.Or(missing, unset)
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
