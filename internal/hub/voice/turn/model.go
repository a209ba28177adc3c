package turn

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"comstar/internal/hub/skill"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/operation"
)

const (
	maxRounds     = 6 // requests to the model in one exchange
	maxRoundCalls = 16
	maxResult     = 16 << 10 // bytes of a tool's answer
	maxReply      = 2000     // bytes
)

// converse lets the model call tools until it answers in words. An UNKNOWN ends it, unseen by the model.
func (e *exchange) converse(ctx context.Context, past []message, text string) (string, error) {
	e.by = "model"
	setting := fmt.Sprintf("%s\n\nYou are speaking aloud with %s in the room %s. It is %s. Answer briefly, in plain sentences.",
		e.room.Prompt, e.who.User, e.who.Here, time.Now().Format("Monday 2 January 2006, 15:04"))
	request := chatRequest{Model: e.room.Model, Messages: slices.Concat(
		[]message{{Role: "system", Content: strings.TrimSpace(setting)}}, past, []message{{Role: "user", Content: text}})}
	for _, listing := range e.Router.Tools(e.who) {
		request.Tools = append(request.Tools, chatToolOf(listing))
	}
	done := &effects{exchange: rand.Text(), answers: map[string]string{}}
	for range maxRounds {
		began := time.Now()
		said, err := e.talk.Chat.complete(ctx, request)
		e.thinking += time.Since(began)
		switch {
		case err != nil:
			return "", err
		case len(said.Calls) > maxRoundCalls:
			return "", fmt.Errorf("the model asked for over %d calls at once", maxRoundCalls)
		case len(said.Calls) == 0:
			return spoken(said.Content)
		}
		request.Messages = append(request.Messages, said)
		for _, wanted := range said.Calls {
			answer, err := e.callFor(ctx, wanted, done)
			if err != nil {
				return "", err
			}
			request.Messages = append(request.Messages, message{Role: "tool", CallID: wanted.ID, Content: answer})
		}
	}
	return "", fmt.Errorf("the model was still calling tools after %d rounds", maxRounds)
}

// spoken leaves out a reasoning model's thoughts.
func spoken(content string) (string, error) {
	if _, after, thought := strings.Cut(content, "</think>"); thought {
		content = after
	}
	content, _, _ = strings.Cut(content, "<think>")
	if len(skill.Words(content)) == 0 {
		return "", errors.New("the model answered with no words")
	}
	return clip(strings.TrimSpace(content), maxReply), nil
}

func clip(text string, size int) string { return strings.ToValidUTF8(text[:min(len(text), size)], "") }

// chatToolOf shows a tool to the model, without the arguments that decide whether an action is repeated.
func chatToolOf(listing tool.Listing) chatTool {
	whole, _ := json.Marshal(listing)
	schema := rpc.Members(rpc.Members(whole)["inputSchema"])
	if properties := rpc.Members(schema["properties"]); len(properties) > 0 {
		delete(properties, operation.KeyArgument)
		delete(properties, operation.RepeatArgument)
		schema["properties"], _ = json.Marshal(properties)
	}
	return chatTool{Type: "function", Function: function{Name: listing.Name, Description: listing.Description(), Parameters: schema}}
}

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
	sorted, _ := json.Marshal(arguments)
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
	if err := ctx.Err(); err != nil {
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
	return clip(cmp.Or(strings.Join(texts, "\n"), string(parts.Structured)), maxResult)
}
