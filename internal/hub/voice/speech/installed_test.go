package speech

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"comstar/internal/hub/voice/neural"
	"comstar/internal/platform/wyoming"
	"comstar/internal/protocol/health"
)

// A parrot says its text as sound, and hears the terms that it was told to expect.
type parrot struct {
	language string
	wanted   []neural.Role
}

func (p *parrot) Language() string          { return p.language }
func (p *parrot) Want(roles ...neural.Role) { p.wanted = roles }

func (p *parrot) Ask(_ context.Context, role neural.Role, request []wyoming.Event) ([]wyoming.Event, error) {
	if role == neural.Voice {
		return []wyoming.Event{{Type: "audio-chunk", Data: wyoming.Mono(16000), Payload: []byte(request[0].Data.Text)}, {Type: "audio-stop"}}, nil
	}
	return []wyoming.Event{{Type: "transcript", Data: wyoming.Data{Text: strings.Join(request[0].Data.Terms, ",")}}}, nil
}

func using(config Config, installed *parrot) *Engines {
	e := New(config, slog.Default())
	e.Use(installed)
	return e
}

func TestInstalledEnginesDoWhatNoServerIsNamedFor(t *testing.T) {
	installed := &parrot{language: "en"}
	e := using(Config{STT: Server{Type: "wyoming", URL: "127.0.0.1:0"}}, installed)
	if !slices.Equal(installed.wanted, []neural.Role{neural.Voice}) {
		t.Errorf("it wants %v", installed.wanted)
	}
	if clip, err := e.Say(t.Context(), "€5 [[ok]]"); err != nil || string(clip.PCM) != "5 euros ok" {
		t.Errorf("it says %q, %v", clip.PCM, err)
	}
	if _, err := e.Transcribe(t.Context(), nil, nil); !strings.Contains(fmt.Sprint(err), "dial tcp") {
		t.Errorf("the named server was not asked: %v", err)
	}
	if _, err := e.Say(t.Context(), "Да"); !strings.Contains(fmt.Sprint(err), "only English") {
		t.Errorf("an English voice takes Russian: %v", err)
	}
	installed.language = "ru"
	if clip, err := e.Say(t.Context(), "Да"); err != nil || string(clip.PCM) != "Да" || e.Language() != "ru" {
		t.Errorf("a Russian voice says %q, %v", clip.PCM, err)
	}
}

func TestEnginesRefuseALanguageThatIsNotTheirs(t *testing.T) {
	for _, installed := range []string{"", "en", "fr"} {
		e := using(Config{Language: "de-AT"}, &parrot{language: installed})
		_, saying := e.Say(t.Context(), "Guten Tag")
		_, hearing := e.Transcribe(t.Context(), nil, nil)
		found := health.Run(t.Context(), time.Minute, e.Checks())
		for _, advice := range []string{fmt.Sprint(saying), fmt.Sprint(hearing), found[0].Fix, found[1].Fix} {
			if !strings.Contains(advice, "comstar voice setup --language de") {
				t.Errorf("with %q installed: %s", installed, advice)
			}
		}
	}
}

func TestTheRecogniserExpectsNamesButNoRequest(t *testing.T) {
	var many []string
	for i := range maxChoices + 1 {
		many = append(many, fmt.Sprintf("the-name-%03d", i))
	}
	likely := []Phrase{
		{{"turn the heat off", "lights on"}, {"kitchen", "living room"}, {"please"}},
		{{"good night", "panic"}},
		{{"set"}, many},
		{{"unlock", "lock"}, {"boot room", "kitchen"}},
	}
	for language, want := range map[string]string{"en": "boot room,kitchen,living room", "de": ""} {
		if got, err := using(Config{}, &parrot{language: language}).Transcribe(t.Context(), nil, likely); got != want || err != nil {
			t.Errorf("in %s it expects %q, %v", language, got, err)
		}
	}
	if terms := termsOf([]Phrase{{{"set"}, many[:maxChoices]}}); len(strings.Join(terms, "")) != maxTermBytes {
		t.Errorf("it expects %q", terms)
	}
}
