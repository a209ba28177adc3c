package turn

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"comstar/internal/hub/voice/openai"
	"comstar/internal/platform/hint"
)

const maxChatAnswer = 1 << 20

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
}

type chatAnswer struct {
	Choices     []struct{ Message message }
	Fingerprint string `json:"system_fingerprint"`
}

type modelKey struct {
	Chat
	name string
}

// A chatModel is one model of a server, with what has been learnt of it since the configuration was read.
type chatModel struct {
	modelKey

	mu       sync.Mutex
	noEffort bool          // it refuses reasoning_effort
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

// complete asks for the model's next message. Its errors hold nothing that was said.
// Thinking would use up the turn's time, so it is turned off, unless the server takes the request only without that.
func (m *chatModel) complete(ctx context.Context, request chatRequest) (message, error) {
	m.mu.Lock()
	if !m.noEffort {
		request.Effort = cmp.Or(m.Effort, "none")
	}
	m.mu.Unlock()
	answer, err := m.post(ctx, request)
	if request.Effort != "" && disliked(err) {
		request.Effort = ""
		answer, err = m.post(ctx, request)
	}
	if err != nil {
		return message{}, hint.Add(fmt.Errorf("ask the chat server: %w", err), "%s", advice(err))
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.noEffort, m.answered = request.Effort == "", time.Now()
	return answer.Choices[0].Message, nil
}

// post returns an answer with at least one choice.
func (m *chatModel) post(ctx context.Context, request chatRequest) (answer chatAnswer, _ error) {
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
	if json.NewDecoder(io.LimitReader(response, maxChatAnswer)).Decode(&answer) != nil || len(answer.Choices) == 0 {
		return answer, errors.New("its answer is not a chat completion of up to 1 MiB")
	}
	return answer, nil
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
