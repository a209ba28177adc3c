// Package speech turns text into sound and sound into text, at the hub.
package speech

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"comstar/internal/hub/voice/neural"
	"comstar/internal/platform/endpoint"
	"comstar/internal/platform/wyoming"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

const (
	maxSound = 4 << 20 // bytes of one sentence or utterance
	maxJobs  = 4       // in each direction; more wait their turn
	jobLimit = 30 * time.Second
)

// Config is the engines' part of the voice section of agent.yaml.
type Config struct {
	At       yamlfile.At
	Language string `yaml:"language"`
	TTS      Server `yaml:"tts"`
	STT      Server `yaml:"stt"`
}

// A Server is one engine. With no type it is the installed one, or else the embedded one.
type Server struct {
	At        yamlfile.At
	Type      string `yaml:"type"`
	URL       string `yaml:"url"`
	Voice     string `yaml:"voice"`
	Model     string `yaml:"model"`
	Language  string `yaml:"language"`
	APIKeyEnv string `yaml:"api_key_env"`

	terms     []string
	installed func(context.Context, []wyoming.Event) ([]wyoming.Event, error) // if set, it stands for URL
}

// Check reports the section's mistakes. It may be absent.
func (c *Config) Check() {
	c.checkLanguage()
	for _, s := range []Server{c.TTS, c.STT} {
		switch {
		case s.Type == "wyoming":
			if _, err := wyoming.Address(s.URL); err != nil {
				s.At.Errorf("url", "%s", err)
			}
		case s.Type == "openai":
			if u := endpoint.HTTP(s.URL); u == nil || u.User != nil {
				s.At.Errorf("url", "url is written http://HOST:PORT/v1, and a key goes in api_key_env")
			}
		case s.Type+s.URL+s.Voice+s.Model+s.Language+s.APIKeyEnv != "":
			s.At.Errorf("type", "type is wyoming or openai; leave the section out for the embedded engine")
		}
	}
}

// A Phrase is a sentence that is likely to be said: for each of its places, the words that may stand there.
// A place with an empty text among them may be left out.
type Phrase [][]string

// Engines are the configured ones, or else the installed ones, or else the embedded ones. Their errors are *tool.Fault.
type Engines struct {
	Installed Installed // optional; set it before the first use

	config          Config
	log             *slog.Logger
	saying, hearing chan struct{}
}

// New starts nothing until it is used. No child outlives the call that started it.
func New(config Config, log *slog.Logger) *Engines {
	config.STT.Language = cmp.Or(config.STT.Language, neural.Family(config.Language))
	return &Engines{config: config, log: log, saying: make(chan struct{}, maxJobs), hearing: make(chan struct{}, maxJobs)}
}

// Say makes the sound of one sentence.
func (e *Engines) Say(ctx context.Context, sentence string) (terminal.Clip, error) {
	sentence = withoutMarkup(sentence)
	say := embeddedSay
	switch s := e.config.TTS; {
	case s.Type == "wyoming":
		say = s.wyomingSay
	case s.Type == "openai":
		say = s.openAISay
	case e.wrongLanguage() != nil:
		return terminal.Clip{}, e.wrongLanguage()
	case e.SetUp():
		say = e.installedSay
	}
	return job(ctx, e.saying, "make speech", func(ctx context.Context) (terminal.Clip, error) { return say(ctx, sentence) })
}

// Transcribe takes sound at terminal.HeardRate.
func (e *Engines) Transcribe(ctx context.Context, pcm []byte, likely []Phrase) (string, error) {
	return job(ctx, e.hearing, "transcribe", func(ctx context.Context) (text string, err error) {
		switch s := e.config.STT; {
		case len(pcm) > maxSound:
			err = errTooLong
		case s.Type == "wyoming":
			text, err = s.wyomingHear(ctx, pcm)
		case s.Type == "openai":
			text, err = s.openAIHear(ctx, pcm)
		case e.wrongLanguage() != nil:
			err = e.wrongLanguage()
		case e.SetUp():
			text, err = e.installedHear(ctx, pcm, likely)
		default:
			text, err = e.sphinxHear(ctx, pcm, likely)
		}
		return strings.TrimSpace(text), err
	})
}

func job[T any](ctx context.Context, slots chan struct{}, step string, run func(context.Context) (T, error)) (none T, _ error) {
	ctx, cancel := context.WithTimeout(ctx, jobLimit)
	defer cancel()
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
		return none, tool.Faultf(tool.Unavailable, "%s: the engine is busy", step)
	}
	result, err := run(ctx)
	if err == nil {
		return result, nil
	}
	if fault, ok := errors.AsType[*tool.Fault](err); ok {
		return none, fault
	}
	if ctx.Err() != nil {
		return none, tool.Faultf(tool.Timeout, "%s: the engine did not answer in time", step)
	}
	return none, tool.Faultf(tool.DeviceError, "%s: %s", step, err).WithHint("check the engine under voice in agent.yaml")
}
