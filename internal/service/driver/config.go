package driver

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/tool"
)

// Section is embedded in each driver's own configuration.
type Section struct {
	At   yamlfile.At
	Type string `yaml:"type"`
}

// ParseURL is nil unless the text has one of these schemes, a host and no fragment.
// It has no error to give, since that would quote a password.
func ParseURL(text string, schemes ...string) *url.URL {
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || address.Fragment != "" || !slices.Contains(schemes, address.Scheme) {
		return nil
	}
	return address
}

// Trust believes the authorities in a PEM file or, with none named, the system's.
func Trust(caFile string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile == "" {
		return config, nil
	}
	pem, err := yamlfile.Read(caFile)
	if err != nil {
		return nil, err
	}
	if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", caFile)
	}
	return config, nil
}

// Secret reads the environment variable that a key such as token_env names. Missing is what
// calls answer if it is not set. No message quotes the name, in case the secret was written there.
func Secret(at yamlfile.At, key, variable string) (value string, missing error) {
	const unset = "the environment variable that %s names is not set to one line of text"
	value = strings.TrimSpace(os.Getenv(variable))
	switch {
	case !regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString(variable):
		at.Errorf(key, "%s takes the name of an environment variable, not its value", key)
	case value == "" || strings.ContainsFunc(value, unicode.IsControl):
		at.Warnf(key, unset+", so this service is unavailable", key)
	default:
		return value, nil
	}
	return "", tool.Faultf(tool.Unavailable, unset, key).WithHint("set it, and restart")
}
