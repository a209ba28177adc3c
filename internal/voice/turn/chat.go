package turn

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

const maxChatAnswer = 1 << 20

// Chat is an OpenAI-compatible server. With no URL there is none.
type Chat struct{ URL, Key string }

type chatRequest struct {
	Model    string     `json:"model,omitempty"`
	Messages []message  `json:"messages"`
	Tools    []chatTool `json:"tools,omitempty"`
}

type message struct {
	Role    string     `json:"role"`
	Content string     `json:"content"`
	Calls   []toolCall `json:"tool_calls,omitempty"`
	CallID  string     `json:"tool_call_id,omitempty"`
}

type chatTool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string                     `json:"name"`
	Description string                     `json:"description,omitempty"`
	Parameters  map[string]json.RawMessage `json:"parameters"`
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments,omitempty"`
	} `json:"function"`
}

// arguments takes an object, or the usual string that holds one.
func (c toolCall) arguments() (object map[string]any, _ error) {
	text := string(c.Function.Arguments)
	_ = json.Unmarshal(c.Function.Arguments, &text)
	decoder := json.NewDecoder(strings.NewReader(cmp.Or(text, "{}")))
	decoder.UseNumber()
	if decoder.Decode(&object) != nil {
		return nil, errors.New("the arguments are not a JSON object")
	}
	if object == nil {
		object = map[string]any{}
	}
	return object, nil
}

// endpoint takes the server's root, its /v1, or the whole address.
func (c Chat) endpoint() string {
	u, err := url.Parse(c.URL)
	if err != nil {
		return c.URL
	}
	base := strings.TrimRight(u.Path, "/")
	u.Path = strings.TrimSuffix(cmp.Or(base, "/v1"), "/chat/completions") + "/chat/completions"
	return u.String()
}

// complete asks for the model's next message. Its errors hold neither the URL nor anything said.
func (c Chat) complete(ctx context.Context, question chatRequest) (message, error) {
	body, err := json.Marshal(question)
	if err != nil {
		return message{}, fmt.Errorf("write to the chat server: %w", err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint(), bytes.NewReader(body))
	if err != nil {
		return message{}, errors.New("voice.chat.url is not a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	if c.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.Key)
	}
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return message{}, fmt.Errorf("reach the chat server: %w; check voice.chat.url", errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return message{}, fmt.Errorf("the chat server answered HTTP %d; check voice.chat, and that the agent's model is there and takes tools", response.StatusCode)
	}
	var answer struct{ Choices []struct{ Message message } }
	if json.NewDecoder(io.LimitReader(response.Body, maxChatAnswer)).Decode(&answer) != nil || len(answer.Choices) == 0 {
		return message{}, errors.New("the chat server's answer is not a chat completion of up to 1 MiB; check voice.chat.url")
	}
	return answer.Choices[0].Message, nil
}
