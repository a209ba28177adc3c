package wake

import (
	"fmt"
	"strings"

	"comstar/internal/platform/hint"
)

// BuiltIn lists the wake words that have a model in the bridge.
func BuiltIn() (names []string) {
	for _, model := range builtIn {
		names = append(names, Config{Model: model}.Name())
	}
	return names
}

// Choice says in one line which wake word this is. Unlike Name it reads no file, and is never empty.
func (c Config) Choice() string {
	switch engine := c.engine(); {
	case engine == off:
		return off
	case engine == server:
		return strings.TrimSpace(c.Server + " " + c.Model)
	case engine == micro && isFile(c.model()):
		return c.model()
	}
	return c.Name()
}

// Choose returns the configuration for "off", a built-in wake word or any other English words. It takes no path or address.
// The pronunciations carry over, and so does the sensitivity while the engine stays the same.
func (c Config) Choose(text string) (Config, error) {
	words := wordsOf(text)
	chosen := Config{Engine: sphinx, Phrase: strings.Join(words, " "), Pronunciations: c.Pronunciations}
	switch {
	case chosen.Phrase == off:
		chosen.Engine = off
	case builtInFor(text) != "":
		chosen.Engine, chosen.Phrase, chosen.Model = micro, "", builtInFor(text)
	case len(words) == 0 || len(words) > maxWords || isFile(text) || strings.ContainsAny(text, `/\`):
		return c, hint.Add(fmt.Errorf("%q is not a wake word", text),
			"give %s, up to %d other English words, or off", strings.Join(BuiltIn(), ", "), maxWords)
	}
	if chosen.Engine == c.engine() {
		chosen.Sensitivity = c.Sensitivity
	}
	return chosen, nil
}

// IsOff reports whether the wake word is turned off.
func (c Config) IsOff() bool { return c.engine() == off }

// NeedsSound reports whether only sound shows that the engine works.
func (c Config) NeedsSound() bool { return c.engine() == sphinx }
