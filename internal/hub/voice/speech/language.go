package speech

import (
	"cmp"
	"strings"

	"golang.org/x/text/language"
)

// Installed are the engines of `comstar voice setup`.
type Installed interface {
	// Language is empty while there are none.
	Language() string
}

// SetUp reports whether `comstar voice setup` has installed engines.
func (e *Engines) SetUp() bool { return e.installedLanguage() != "" }

// Language is the one that the hub hears and speaks, as a code in lower case with no region, such as "en".
func (e *Engines) Language() string {
	return family(cmp.Or(e.config.Language, e.installedLanguage(), e.config.STT.Language, e.config.TTS.Language, "en"))
}

func (e *Engines) installedLanguage() string {
	if e.Installed == nil {
		return ""
	}
	return e.Installed.Language()
}

func (c *Config) checkLanguage() {
	c.Language = strings.TrimSpace(c.Language)
	if _, err := language.ParseBase(family(c.Language)); c.Language != "" && err != nil {
		c.At.Errorf("language", "language takes a code, such as en, de or pt-BR")
	}
}

// family takes de, de_DE and DE-at for one language.
func family(tag string) string {
	first, _, _ := strings.Cut(strings.ReplaceAll(tag, "-", "_"), "_")
	return strings.ToLower(first)
}
