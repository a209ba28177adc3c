package broker

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"comstar/internal/platform/endpoint"
	"comstar/internal/platform/yamlfile"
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
	} else if _, err := endpoint.Trust(c.CAFile); err != nil {
		at.Errorf("ca_file", "%s", err)
	}
}

// The variable goes unnamed, in case the password itself was written there.
var errNoPassword = errors.New("the environment variable that password_env names is not set")

func (c Config) address() (hostPort string, secure bool, err error) {
	malformed := errors.New("a broker's url is like tcp://HOST:1883, or mqtts://HOST:8883 for TLS")
	u := endpoint.Parse(c.URL, "tcp", "mqtt", "mqtts", "ssl", "tls")
	if u == nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" {
		return "", false, malformed
	}
	if u.User != nil {
		return "", false, errors.New("a broker's url holds no credentials; use username and password_env")
	}
	port := cmp.Or(u.Port(), "1883")
	secure = u.Scheme != "tcp" && u.Scheme != "mqtt"
	if secure {
		port = cmp.Or(u.Port(), "8883")
	}
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return "", false, malformed
	}
	return net.JoinHostPort(u.Hostname(), port), secure, nil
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
