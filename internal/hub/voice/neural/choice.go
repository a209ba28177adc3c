package neural

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/text/language"
)

// A Choice is what the user has asked for. What is left empty stays as it was last chosen.
type Choice struct {
	Language string `json:"language"`
	Model    string `json:"model"`
	Voice    string `json:"voice,omitempty"`
}

// after fills in and tidies a choice. A voice's name says its language, and a new language drops the last voice.
func (c Choice) after(last Choice) (Choice, error) {
	c = Choice{strings.TrimSpace(c.Language), nameOrPath(c.Model), nameOrPath(c.Voice)}
	if c.Language == "" && !filepath.IsAbs(c.Voice) && strings.Contains(c.Voice, "_") {
		c.Language, _, _ = strings.Cut(c.Voice, "-")
	}
	tag, err := language.Raw.Parse(cmp.Or(c.Language, last.Language, "en"))
	if err != nil {
		return c, fmt.Errorf("%q is not a language; give a code, such as en, de or pt-BR", c.Language)
	}
	c.Language = strings.ReplaceAll(tag.String(), "-", "_") // as Piper writes it
	c.Model = cmp.Or(c.Model, last.Model, "small")
	if c.Voice == "" && (c.Language == last.Language || c.Language == Family(last.Language)) {
		c.Language, c.Voice = last.Language, last.Voice
	}
	return c, nil
}

// nameOrPath makes a path absolute, which is how it is told from a name.
func nameOrPath(given string) string {
	given = strings.TrimSpace(given)
	if strings.ContainsAny(given, `/\`) || filepath.Ext(given) == ".onnx" {
		given, _ = filepath.Abs(given)
	}
	return given
}

// Family takes de, de_DE and DE-at for one language.
func Family(code string) string {
	first, _, _ := strings.Cut(strings.ReplaceAll(code, "-", "_"), "_")
	return strings.ToLower(first)
}
