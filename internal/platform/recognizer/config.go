package recognizer

import (
	"os"
	"regexp"
	"strings"

	"comstar/internal/platform/endpoint"
	"comstar/internal/platform/yamlfile"
)

// safeConfidence is the lowest threshold at which strangers stay strangers:
// the servers score unrelated faces near 0.5, not near 0.
const safeConfidence = 0.67

// Config names a vision server. It is meant to be embedded in a YAML section.
type Config struct {
	URL           string  `yaml:"url"`
	APIKeyEnv     string  `yaml:"api_key_env"`
	MinConfidence float64 `yaml:"min_confidence"` // for naming a face; 0.67 if unset
}

// Check reports the mistakes of the section at at. Whether URL may be empty is the caller's to say.
func (c Config) Check(at yamlfile.At) {
	if c.URL != "" {
		if endpoint.HTTP(strings.TrimSpace(c.URL)) == nil || strings.ContainsAny(c.URL, "?#") {
			at.Errorf("url", "url takes the vision server's address, such as http://127.0.0.1:32168")
		}
	}
	if c.APIKeyEnv != "" {
		if isName, _ := regexp.MatchString(`^[A-Za-z_]\w*$`, c.APIKeyEnv); !isName {
			at.Errorf("api_key_env", "api_key_env takes the name of an environment variable, such as VISION_KEY, not the key itself")
		} else if os.Getenv(c.APIKeyEnv) == "" {
			at.Warnf("api_key_env", "the variable that api_key_env names is not set, so no key is sent")
		}
	}
	if (at.Has("min_confidence") || c.MinConfidence != 0) && (c.MinConfidence < safeConfidence || c.MinConfidence > 1) {
		at.Errorf("min_confidence", "min_confidence takes %v to 1; any lower gives strangers a resident's name", safeConfidence)
	}
}
