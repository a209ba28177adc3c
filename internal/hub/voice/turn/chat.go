package turn

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"comstar/internal/hub/voice/openai"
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

// complete asks for the model's next message. Its errors hold nothing that was said.
func (c Chat) complete(ctx context.Context, question chatRequest) (message, error) {
	body, err := json.Marshal(question)
	if err != nil {
		return message{}, fmt.Errorf("write to the chat server: %w", err)
	}
	response, err := openai.Server(c).Post(ctx, "/chat/completions", "application/json", body)
	if err != nil {
		return message{}, fmt.Errorf("ask the chat server: %w; check voice.chat, and that the agent's model is there and takes tools", err)
	}
	defer response.Close()
	var answer struct{ Choices []struct{ Message message } }
	if json.NewDecoder(io.LimitReader(response, maxChatAnswer)).Decode(&answer) != nil || len(answer.Choices) == 0 {
		return message{}, errors.New("the chat server's answer is not a chat completion of up to 1 MiB; check voice.chat.url")
	}
	return answer.Choices[0].Message, nil
}
