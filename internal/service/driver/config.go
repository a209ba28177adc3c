package driver

import (
	"os"
	"regexp"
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
