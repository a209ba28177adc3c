package broker

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"comstar/internal/yamlfile"
)

// Config says where a broker is. It is embedded in a YAML section.
type Config struct {
	URL         string `yaml:"url"`
	Username    string `yaml:"username"`
	PasswordEnv string `yaml:"password_env"`
	CAFile      string `yaml:"ca_file"`
}

// Check reports mistakes, and resolves CAFile against the file that names it.
func (c *Config) Check(at yamlfile.At) {
	_, secure, err := c.address()
	if err != nil {
		at.Errorf("url", "%s", err)
	}
	if c.PasswordEnv != "" && c.Username == "" {
		at.Errorf("password_env", "a password needs a username")
	} else if c.PasswordEnv != "" && os.Getenv(c.PasswordEnv) == "" {
		at.Warnf("password_env", "%s", errNoPassword)
	}
	if c.CAFile == "" {
		return
	}
	c.CAFile = at.Path(c.CAFile)
	if err == nil && !secure {
		at.Errorf("ca_file", "ca_file needs an mqtts:// url")
	} else if _, err := c.tlsConfig(); err != nil {
		at.Errorf("ca_file", "%s", err)
	}
}

// The variable goes unnamed, in case the password itself was written there.
var errNoPassword = errors.New("the environment variable that password_env names is not set")

func (c Config) address() (hostPort string, secure bool, err error) {
	malformed := errors.New("a broker's url is like tcp://HOST:1883, or mqtts://HOST:8883 for TLS")
	u, err := url.Parse(c.URL)
	if err != nil || u.Hostname() == "" || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "" {
		return "", false, malformed
	}
	if u.User != nil {
		return "", false, errors.New("a broker's url holds no credentials; use username and password_env")
	}
	port := cmp.Or(u.Port(), "1883")
	switch u.Scheme {
	case "tcp", "mqtt":
	case "mqtts", "ssl", "tls":
		port, secure = cmp.Or(u.Port(), "8883"), true
	default:
		return "", false, malformed
	}
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return "", false, malformed
	}
	return net.JoinHostPort(u.Hostname(), port), secure, nil
}

func (c Config) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.CAFile == "" {
		return config, nil
	}
	pem, err := os.ReadFile(c.CAFile)
	if err != nil {
		return nil, err
	}
	if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", c.CAFile)
	}
	return config, nil
}

const maxTopic = 1024

// CheckTopic says why text cannot be a topic to publish on, or a part of one.
// A broker hangs up on a client that sends such a topic.
func CheckTopic(text string) error {
	switch {
	case text == "" || len(text) > maxTopic:
		return fmt.Errorf("an MQTT topic has 1 to %d bytes", maxTopic)
	case !utf8.ValidString(text) || strings.ContainsAny(text, "+#") || strings.ContainsFunc(text, forbidden):
		return errors.New("an MQTT topic is UTF-8 with no +, # or control character")
	}
	return nil
}

func forbidden(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Noncharacter_Code_Point, r)
}
