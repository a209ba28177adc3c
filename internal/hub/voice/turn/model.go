package turn

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"comstar/internal/hub/voice/openai"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/operation"
)

const (
	maxRounds     = 6 // requests to the model in one exchange
	maxRoundCalls = 16
	maxResult     = 16 << 10 // bytes of a tool's answer that the model gets
	maxOverflows  = 3        // times that one request is made smaller
	maxReply      = 2000     // bytes
)

// converse lets the model call tools until it answers in words, which are said as they come, and returned.
// An UNKNOWN ends it, unseen by the model.
func (e *exchange) converse(ctx context.Context, past []message, text string) (string, error) {
	e.by = "model"
	talk := &conversation{setting: e.setting(e.now()), past: past, question: text}
	for _, listing := range e.Router.Tools(e.who) {
		talk.tools = append(talk.tools, offerOf(listing))
	}
	done := &effects{exchange: rand.Text(), answers: map[string]string{}}
	var answer []string
	for range maxRounds {
		began := time.Now()
		said, sentences, err := e.askAloud(ctx, talk)
		answer = append(answer, sentences...)
		e.thinking += time.Since(began)
		switch {
		case err != nil:
			return "", err
		case len(said.Calls) > maxRoundCalls:
			return "", fmt.Errorf("the model asked for over %d calls at once", maxRoundCalls)
		case len(said.Calls) == 0 && len(sentences) == 0:
			return "", errors.New("the model answered with no words")
		case len(said.Calls) == 0:
			return strings.Join(answer, " "), nil
		}
		talk.work = append(talk.work, said)
		for _, wanted := range said.Calls {
			result, err := e.callFor(ctx, wanted, done)
			if err != nil {
				return "", err
			}
			talk.work = append(talk.work, message{Role: "tool", CallID: wanted.ID, Content: result})
		}
	}
	return "", fmt.Errorf("the model was still calling tools after %d rounds", maxRounds)
}

// ask gets the model's next message. While the server finds the request too long, it asks again with less.
func (e *exchange) ask(ctx context.Context, talk *conversation, write func(piece string)) (message, error) {
	model := e.talk.model(e.room)
	if len(talk.work) == 0 {
		if err := model.meet(ctx, e.warming); err != nil {
			return message{}, err
		}
		talk.window = model.window()
	}
	for overflows := 0; ; overflows++ {
		request, err := talk.fit()
		if err != nil {
			return message{}, err
		}
		said, err := model.complete(ctx, request, write)
		refusal, refused := errors.AsType[*openai.Refusal](err)
		if refused && refusal.Fits > 0 && overflows < maxOverflows {
			talk.window = int(float64(request.tokens()) * refusal.Fits)
			continue
		}
		if len(request.Tools) < len(talk.tools) && len(talk.work) == 0 {
			e.Log.Warn("the model was not offered every tool; give it a larger context, or the agent fewer providers",
				"room", e.who.Here, "offered", len(request.Tools), "of", len(talk.tools))
		}
		return said, err
	}
}

func clip(text string, size int) string { return strings.ToValidUTF8(text[:min(len(text), size)], "") }

// effects are the side effects of one exchange.
type effects struct {
	exchange string
	answers  map[string]string // by key
	last     string
	changes  int
	numbers  map[string]int // of the effects so far, since a key is stored and their arguments may not be
}

// key is the same for a retry. An idempotent call counts as new after a different one, so that on, off, on ends on.
func (d *effects) key(listing tool.Listing, arguments map[string]any) string {
	given, _ := json.Marshal(arguments)
	var tidied map[string]any // so that "40" and 40 are one call, as they are to the journal
	_ = json.Unmarshal(listing.Tidy(given), &tidied)
	maps.DeleteFunc(tidied, func(_ string, value any) bool { return value == nil })
	sorted, _ := json.Marshal(tidied)
	effect := listing.Name + string(sorted)
	if effect != d.last {
		d.last = effect
		d.changes++
	}
	if listing.Idempotent {
		effect += fmt.Sprint(d.changes)
	}
	if d.numbers == nil {
		d.numbers = map[string]int{}
	}
	if d.numbers[effect] == 0 {
		d.numbers[effect] = len(d.numbers) + 1
	}
	return fmt.Sprintf("turn-%s-%d", d.exchange, d.numbers[effect])
}

// callFor returns what to tell the model, or an error that ends the exchange.
func (e *exchange) callFor(ctx context.Context, wanted toolCall, done *effects) (string, error) {
	if err := cmp.Or(ctx.Err(), e.turn.wanted.Err()); err != nil {
		return "", err
	}
	arguments, err := wanted.arguments()
	if err != nil {
		return textOf(tool.AsFault(err, tool.InvalidParams).Result()), nil
	}
	delete(arguments, operation.RepeatArgument)
	delete(arguments, operation.KeyArgument)
	listing, _ := e.Router.Find(wanted.Function.Name)
	var key string
	if !listing.ReadOnly {
		listing.Name = wanted.Function.Name
		key = done.key(listing, arguments)
		if answer, retried := done.answers[key]; retried {
			return answer, nil
		}
		if _, journalled := listing.Input().Properties[operation.KeyArgument]; journalled {
			arguments[operation.KeyArgument] = key
		}
	}
	raw, _ := json.Marshal(arguments)
	result, err := e.call(ctx, e.Router.Call, tool.Call{Tool: wanted.Function.Name, Arguments: raw})
	if fault, failed := errors.AsType[*tool.Fault](err); failed {
		result = fault.Result()
		switch fault.Code {
		case tool.Unknown:
			return "", fault
		case tool.InvalidParams, tool.Unavailable, tool.PermissionDenied, tool.Timeout: // trying again is safe
			return textOf(result), nil
		}
	}
	if key != "" {
		e.acted, done.answers[key] = true, textOf(result)
	}
	return textOf(result), nil
}

func textOf(result tool.Result) string {
	parts := result.Parts()
	var texts []string
	for _, block := range parts.Content {
		texts = append(texts, cmp.Or(block.Text, "("+block.Type+" left out)"))
	}
	return cutTo(cmp.Or(strings.Join(texts, "\n"), string(parts.Structured)), maxResult)
}
