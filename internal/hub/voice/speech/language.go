package speech

import (
	"cmp"
	"strings"

	"golang.org/x/text/language"

	"comstar/internal/hub/voice/neural"
	"comstar/internal/protocol/tool"
)

// Language is the one that the hub hears and speaks, as a code in lower case with no region, such as "en".
func (e *Engines) Language() string {
	return neural.Family(cmp.Or(e.config.Language, e.installedLanguage(), e.config.STT.Language, e.config.TTS.Language, "en"))
}

func (e *Engines) installedLanguage() string {
	if e.Installed == nil {
		return ""
	}
	return e.Installed.Language()
}

// wrongLanguage is the refusal of the installed or embedded engines, if voice.language is not theirs.
func (e *Engines) wrongLanguage() *tool.Fault {
	wanted, theirs := neural.Family(e.config.Language), cmp.Or(e.installedLanguage(), "en")
	if wanted == "" || wanted == theirs {
		return nil
	}
	return tool.Faultf(tool.DeviceError, "voice.language is %s, but the hub's speech engines know only %s", wanted, theirs).
		WithHint("run `comstar voice setup --language %s`, or name servers under voice in agent.yaml", wanted)
}

func (c *Config) checkLanguage() {
	c.Language = strings.TrimSpace(c.Language)
	if _, err := language.ParseBase(neural.Family(c.Language)); c.Language != "" && err != nil {
		c.At.Errorf("language", "language takes a code, such as en, de or pt-BR")
	}
}
