// Package everyday understands and carries out the English requests that need no model and no skill.
//
// Each subject is a file with a list of intents. To add one, list it in [wordings], its slots in [slotsFor],
// and its commonest wordings in [commonest].
package everyday

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"comstar/internal/hub/voice/grammar"
	"comstar/internal/protocol/tool"
)

// maxWords is more than any pattern takes in earnest.
const maxWords = 32

// A Setting is where a request was heard.
type Setting struct {
	Here  string    // the room's key
	Rooms []string  // the keys of those that the hub knows
	Now   time.Time // in the room's zone
	// Stations are the names of the owner's radio stations.
	Stations []string
	// Call runs a service's method for whoever is speaking, or with terminal.ID a tool of this room's terminal.
	// Its error is ErrNoService or a *tool.Fault.
	Call func(ctx context.Context, service, method string, arguments tool.Values) (tool.Result, error)
}

// ErrNoService says that the house lacks a service, or the service a method.
var ErrNoService = errors.New("no such service")

// A Refusal says why a request was not carried out, in words to be spoken. Nothing was changed, so a model may still try.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

// An intent is one thing to ask for, and the ways to say it.
type intent struct {
	do       func(ctx context.Context, r Request) (reply string, _ error)
	patterns []string
	// implies fills slots that the patterns do not say, as "dimmer" does {way}.
	implies grammar.Values
	// terse patterns have no verb, so that a question mark makes them a question.
	terse bool
	// final is set if nothing should be listened for afterwards.
	final bool
}

type wording struct {
	intent
	pattern grammar.Pattern
}

// wordings are in the order in which they are tried.
var wordings = sync.OnceValue(func() (all []wording) {
	for _, i := range slices.Concat(terminalIntents(), timerIntents(), clockIntents(), lightIntents(), climateIntents(), mediaIntents()) {
		for _, text := range i.patterns {
			all = append(all, wording{i, mustParse(text)})
		}
	}
	return all
})

func mustParse(text string) grammar.Pattern {
	pattern, err := grammar.Parse(text, rules())
	if err != nil {
		panic(err) // the texts are this package's own
	}
	return pattern
}

// A Request is one that was understood.
type Request struct {
	Setting
	intent intent
	said   grammar.Values
}

// Understand succeeds only if a pattern accounts for every word but the courtesies. That is what keeps a negation,
// a condition or a time from acting: no pattern has a place for one.
func Understand(text string, setting Setting) (Request, bool) {
	words := Words(text)
	if len(words) > maxWords {
		return Request{}, false
	}
	slots := slotsFor(append([]string{setting.Here}, setting.Rooms...))
	slots["station"] = stationSlot(setting.Stations)
	for _, w := range wordings() {
		if w.terse && strings.Contains(text, "?") {
			continue
		}
		if said, ok := w.pattern.Match(words, slots); ok {
			maps.Copy(said, w.implies)
			return Request{setting, w.intent, said}, true
		}
	}
	return Request{}, false
}

// Do carries the request out, and gives what to say. Its error is a [Refusal] or a *tool.Fault.
func (r Request) Do(ctx context.Context) (reply string, _ error) {
	reply, err := r.intent.do(ctx, r)
	if errors.Is(err, ErrNoService) {
		return "", refuse("Sorry, that is not set up in this house.")
	}
	return reply, err
}

// Final reports whether the request ends the conversation.
func (r Request) Final() bool { return r.intent.final }

// call decodes a method's output. A service file of the user's own may have other outputs, which leave T as it is.
func call[T any](ctx context.Context, r Request, service, method string, arguments tool.Values) (output T, _ error) {
	result, err := r.Call(ctx, service, method, arguments)
	if err == nil {
		_ = json.Unmarshal(result.Parts().Structured, &output)
	}
	return output, err
}

// change runs a side effect, and gives the reply only if all of it happened.
func (r Request) change(ctx context.Context, service, method string, arguments tool.Values, reply string) (string, error) {
	output, err := call[struct{ Success *bool }](ctx, r, service, method, arguments)
	switch {
	case err != nil:
		return "", err
	case output.Success != nil && !*output.Success:
		return "That did not work, or only in part.", nil
	}
	return reply, nil
}

// rejected reports whether a service turned its arguments down, as it does a room that it lacks. It then did nothing.
func rejected(err error) bool {
	fault, ok := errors.AsType[*tool.Fault](err)
	return ok && fault.Code == tool.InvalidParams && fault.Happened() == tool.NoEffect
}
