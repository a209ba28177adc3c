package turn

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"comstar/internal/hub/voice/openai"
	"comstar/internal/platform/hint"
)

// Chat is an OpenAI-compatible server. With no URL there is none.
type Chat struct {
	URL, Key string
	Context  int    // in tokens; 0 to learn it from the server
	Effort   string // of reasoning; empty for none
}

type chatRequest struct {
	Model     string     `json:"model,omitempty"`
	Messages  []message  `json:"messages"`
	Tools     []chatTool `json:"tools,omitempty"`
	Effort    string     `json:"reasoning_effort,omitempty"`
	MaxTokens int        `json:"max_tokens,omitempty"`
	Stream    bool       `json:"stream,omitempty"`
}

type modelKey struct {
	Chat
	name string
}

// A chatModel is one model of a server, with what has been learnt of it since the configuration was read.
type chatModel struct {
	modelKey
	thinksFirst atomic.Bool // it writes thoughts with no mark before them

	mu       sync.Mutex
	noEffort bool          // it refuses reasoning_effort
	noStream bool          // it refuses to stream
	met      bool          // a warm-up has shown whether it cuts a long request silently
	cutsAt   int           // in tokens, if it does
	answered time.Time     // last
	warming  chan struct{} // of the warm-up under way, if any
}

func (t *Talk) model(room Room) *chatModel {
	key := modelKey{t.Chat, room.Model}
	kept, _ := t.models.LoadOrStore(key, &chatModel{modelKey: key})
	model, _ := kept.(*chatModel)
	return model
}

// complete asks for the model's next message, and gives write its text as it comes. Its errors hold nothing that was said.
func (m *chatModel) complete(ctx context.Context, request chatRequest, write func(piece string)) (message, error) {
	var answer openai.Completion
	var err error
	for _, form := range m.forms() {
		request.Effort, request.Stream = form.effort, form.stream
		answer, err = m.post(ctx, request, write)
		if !disliked(err) {
			break
		}
	}
	if err != nil {
		return message{}, hint.Add(fmt.Errorf("ask the chat server: %w", err), "%s", advice(err))
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.noEffort, m.noStream, m.answered = request.Effort == "", !request.Stream, time.Now()
	var said message
	if json.Unmarshal(answer.Message, &said) != nil {
		return message{}, errors.New("the chat server's answer is not a message")
	}
	return said, nil
}

// A form is the part of a request that a server may refuse.
type form struct {
	effort string
	stream bool
}

// forms are those to try, best first: streamed, and with thinking turned off, as it would use up the turn's time.
func (m *chatModel) forms() []form {
	m.mu.Lock()
	defer m.mu.Unlock()
	effort := cmp.Or(m.Effort, "none")
	return slices.DeleteFunc([]form{{effort, true}, {"", true}, {effort, false}, {"", false}}, func(f form) bool {
		return (m.noEffort && f.effort != "") || (m.noStream && f.stream)
	})
}

func (m *chatModel) post(ctx context.Context, request chatRequest, write func(piece string)) (answer openai.Completion, _ error) {
	request.Model = m.name
	body, err := json.Marshal(request)
	if err != nil {
		return answer, err
	}
	response, err := m.server().Post(ctx, "/chat/completions", "application/json", body)
	if err != nil {
		return answer, err
	}
	defer response.Close()
	return openai.ReadCompletion(response, write)
}

func (m *chatModel) server() openai.Server { return openai.Server{URL: m.URL, Key: m.Key} }

// disliked reports whether the server refused something in a request other than its length.
func disliked(err error) bool {
	refusal, refused := errors.AsType[*openai.Refusal](err)
	return refused && refusal.Fits == 0 && (refusal.Status == http.StatusBadRequest || refusal.Status == http.StatusUnprocessableEntity)
}

func advice(err error) string {
	refusal, refused := errors.AsType[*openai.Refusal](err)
	switch {
	case !refused:
		return "check voice.chat.url, and that the server is running"
	case refusal.Fits > 0:
		return "give the model a larger context, and set voice.chat.context_tokens to it"
	case refusal.Status == http.StatusUnauthorized || refusal.Status == http.StatusForbidden:
		return "check the key that voice.chat.api_key_env names"
	case refusal.Status == http.StatusNotFound:
		return "check voice.chat.url, and that the server has the agent's model"
	case refusal.Status == http.StatusTooManyRequests:
		return "check the account's quota"
	}
	return "check that the agent's model takes tools; the server's own log says more"
}
