package speech

import (
	"context"
	"slices"
	"strings"

	"comstar/internal/hub/voice/neural"
	"comstar/internal/platform/wyoming"
	"comstar/internal/protocol/terminal"
)

// Limits on the terms that the recogniser is told to expect. Each token of them costs time in every turn.
const (
	maxTermBytes = 480
	maxTermWords = 3
	minTerm      = 4  // letters; it knows shorter words well enough
	maxChoices   = 50 // a place with more holds numbers
)

// Installed are the engines of `comstar voice setup`.
type Installed interface {
	// Language is empty while there are none.
	Language() string
	// Want starts these engines, now or once they are installed, and stops the others.
	Want(...neural.Role)
	Ask(ctx context.Context, role neural.Role, request []wyoming.Event) ([]wyoming.Event, error)
}

// Use has the installed engines do what the configuration names no server for. Call it before any other method.
func (e *Engines) Use(installed Installed) {
	var roles []neural.Role
	if e.config.STT.Type == "" {
		roles = append(roles, neural.Recogniser)
	}
	if e.config.TTS.Type == "" {
		roles = append(roles, neural.Voice)
	}
	e.Installed = installed
	installed.Want(roles...)
}

// SetUp reports whether `comstar voice setup` has installed engines.
func (e *Engines) SetUp() bool { return e.installedLanguage() != "" }

func (e *Engines) installedServer(role neural.Role) Server {
	return Server{Language: e.installedLanguage(), installed: func(ctx context.Context, request []wyoming.Event) ([]wyoming.Event, error) {
		return e.Installed.Ask(ctx, role, request)
	}}
}

func (e *Engines) installedSay(ctx context.Context, text string) (_ terminal.Clip, err error) {
	server := e.installedServer(neural.Voice)
	if server.Language == "en" { // Piper would read 你 as "Chinese letter"
		text, err = english(text)
	}
	if err != nil {
		return terminal.Clip{}, err
	}
	return server.wyomingSay(ctx, text)
}

func (e *Engines) installedHear(ctx context.Context, pcm []byte, likely []Phrase) (string, error) {
	server := e.installedServer(neural.Recogniser)
	if server.Language == "en" { // as the phrases are; they would pull it out of another language
		server.terms = termsOf(likely)
	}
	return server.wyomingHear(ctx, pcm)
}

// termsOf picks out the names that phrases offer a choice of, such as rooms. The last phrases are the user's own, so they come first.
// No term is a whole request, since Whisper repeats its terms when it mistakes a noise for speech.
func termsOf(likely []Phrase) (terms []string) {
	room := maxTermBytes
	for _, phrase := range slices.Backward(likely) {
		for _, choices := range phrase {
			if len(phrase) < 2 || len(choices) < 2 || len(choices) > maxChoices {
				continue
			}
			for _, term := range choices {
				if isName(term) && len(term) <= room && !slices.Contains(terms, term) {
					terms = append(terms, term)
					room -= len(term)
				}
			}
		}
	}
	return terms
}

func isName(term string) bool {
	const notInNames = " a the my all of it is to in on off up down lock unlock arm disarm open close "
	words := strings.Fields(term)
	joins := func(word string) bool { return strings.Contains(notInNames, " "+word+" ") }
	return len(term) >= minTerm && len(words) <= maxTermWords && !slices.ContainsFunc(words, joins)
}
