package wake

import (
	"cmp"
	"errors"
	"io/fs"
	"net"
	"slices"
	"strings"
	"unicode"

	"comstar/internal/platform/origin"
	"comstar/internal/platform/wyoming"
	"comstar/internal/platform/yamlfile"
)

const (
	micro, sphinx, server, off = "microwakeword", "pocketsphinx", "wyoming", "off"

	defaultPhrase      = "hey comstar" // for pocketsphinx
	defaultSensitivity = 0.5
	maxWords           = 8
)

// Config is the wake_word section of the bridge's configuration. Its zero value is the default.
type Config struct {
	At             yamlfile.At
	Engine         string                   `yaml:"engine"`
	Phrase         string                   `yaml:"phrase"`
	Sensitivity    float64                  `yaml:"sensitivity"`
	Pronunciations yamlfile.Entries[string] `yaml:"pronunciations"`
	Server         string                   `yaml:"server"`
	Model          string                   `yaml:"model"`
}

func (c Config) engine() string {
	switch named := strings.ToLower(strings.TrimSpace(c.Engine)); {
	case named != "":
		return named
	case c.Server != "":
		return server
	case c.Model == "" && (c.model() == "" || len(c.Pronunciations) > 0):
		return sphinx
	}
	return micro
}

func (c Config) words() []string {
	return wordsOf(cmp.Or(c.Phrase, defaultPhrase))
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N) && r != '\'' })
}

// model is a built-in model's name, or a path. It is empty for a name that none has.
func (c Config) model() string {
	if written := strings.TrimSpace(c.Model); isFile(written) {
		return c.At.Path(written)
	}
	return builtInFor(cmp.Or(c.Model, c.Phrase, defaultModel))
}

// Name is the wake word as a person would write it, or empty if it is off or not known.
// For a model in a file, it reads the manifest.
func (c Config) Name() string {
	switch engine, model := c.engine(), c.model(); {
	case engine == sphinx:
		return strings.Join(c.words(), " ")
	case engine == micro && isFile(model):
		found, _ := readManifest(model, readFile) // the spotter reports a fault
		return strings.Join(wordsOf(found.WakeWord), " ")
	case engine == micro:
		return strings.ReplaceAll(model, "_", " ")
	case engine == server:
		return strings.ReplaceAll(builtInFor(c.Model), "_", " ") // other names need not be what is said
	}
	return ""
}

// Check reports mistakes through At.
func (c Config) Check() {
	switch c.engine() {
	case off:
	case server:
		address, _ := wyoming.Address(c.Server)
		if host, _, _ := net.SplitHostPort(address); !origin.Loopback(host) {
			c.At.Errorf("server", "server takes a loopback address such as tcp://127.0.0.1:10400, "+
				"since no sound may leave the terminal before the wake word")
		}
		c.refuse("phrase", "sensitivity", "pronunciations")
	case micro:
		c.refuse("server", "pronunciations")
		c.checkSensitivity()
		c.checkModel()
	case sphinx:
		c.refuse("server", "model")
		c.checkSensitivity()
		c.checkSphinx()
	default:
		c.At.Errorf("engine", "engine takes microwakeword, pocketsphinx, wyoming or off")
	}
}

func (c Config) refuse(keys ...string) {
	for _, key := range keys {
		if c.At.Has(key) {
			c.At.Errorf(key, "the engine %s has no use for %s; remove it", c.engine(), key)
		}
	}
}

func (c Config) checkSensitivity() {
	if c.At.Has("sensitivity") && !(c.Sensitivity > 0 && c.Sensitivity <= 1) {
		c.At.Errorf("sensitivity", "sensitivity takes a number above 0, up to 1")
	}
}

// checkModel leaves a file's faults to the status, so that a terminal which has lost one still starts.
func (c Config) checkModel() {
	switch names := strings.Join(builtIn, ", "); {
	case c.Model != "" && c.Phrase != "":
		c.At.Errorf("phrase", "a model has its own phrase; remove model or phrase")
	case c.model() != "":
	case c.Model != "":
		c.At.Errorf("model", "model takes %s, or the path of a .json or .tflite; for other words, use phrase", names)
	default:
		c.At.Errorf("phrase", "the engine %s knows only %s; remove engine, and any phrase will work", micro, names)
	}
}

func (c Config) checkSphinx() {
	const phones = "AA AE AH AO AW AY B CH D DH EH ER EY F G HH IH IY JH K L M N NG OW OY P R S SH T TH UH UW V W Y Z ZH"
	for _, entry := range c.Pronunciations {
		sounds := strings.Fields(strings.ToUpper(entry.Value))
		unknown := func(sound string) bool { return !slices.Contains(strings.Fields(phones), sound) }
		if len(sounds) == 0 || slices.ContainsFunc(sounds, unknown) {
			c.At.Errorf("pronunciations", "write %q with these sounds, and spaces between them: %s", entry.Key, phones)
		}
	}
	if c.Phrase == "" {
		return
	}
	if count := len(c.words()); count == 0 || count > maxWords {
		c.At.Errorf("phrase", "phrase takes 1 to %d words", maxWords)
	} else if _, err := c.dictionary(); err != nil && !errors.Is(err, fs.ErrNotExist) { // a missing model shows in the status
		c.At.Errorf("phrase", "%v", err)
	}
}
