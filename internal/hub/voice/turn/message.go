package turn

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"strings"

	"comstar/internal/protocol/rpc"
)

type message struct {
	Role    string     `json:"role"`
	Content string     `json:"content"`
	Calls   []toolCall `json:"tool_calls,omitempty"`
	CallID  string     `json:"tool_call_id,omitempty"`

	received members
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`

	received members
}

// members are an object's as a server sent them. It may need its own back, as Gemini does its thought signature.
type members map[string]json.RawMessage

// under writes known, with whichever of these members it lacks.
func (m members) under(known any) ([]byte, error) {
	data, err := json.Marshal(known)
	if err != nil || len(m) == 0 {
		return data, err
	}
	all := maps.Clone(m)
	maps.DeleteFunc(all, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	maps.Copy(all, rpc.Members(data))
	return json.Marshal(all)
}

func (m *message) UnmarshalJSON(data []byte) error {
	type plain message
	m.received = receive(data)
	return json.Unmarshal(data, (*plain)(m))
}

func (m message) MarshalJSON() ([]byte, error) {
	type plain message
	m.Role = cmp.Or(m.Role, "assistant")
	return m.received.under(plain(m))
}

// UnmarshalJSON supplies an id where the server gave none, since the call's result must name one.
func (c *toolCall) UnmarshalJSON(data []byte) error {
	type plain toolCall
	err := json.Unmarshal(data, (*plain)(c))
	c.ID, c.Type, c.received = cmp.Or(c.ID, rand.Text()[:9]), "function", receive(data)
	return err
}

// MarshalJSON always writes the arguments as a string that holds an object. Ollama and llama.cpp refuse a request with anything else.
func (c toolCall) MarshalJSON() ([]byte, error) {
	type plain toolCall
	text := "{}"
	if object, err := c.arguments(); err == nil && len(object) > 0 {
		text = c.argumentText()
	}
	c.Function.Arguments, _ = json.Marshal(text)
	return c.received.under(plain(c))
}

func receive(object []byte) (all members) {
	_ = json.Unmarshal(object, &all) // the caller reads it too, and reports a mistake
	return all
}

// argumentText takes an object, or the usual string that holds one.
func (c toolCall) argumentText() string {
	text := string(c.Function.Arguments)
	_ = json.Unmarshal(c.Function.Arguments, &text)
	return cmp.Or(strings.TrimSpace(text), "{}")
}

func (c toolCall) arguments() (object map[string]any, _ error) {
	text := c.argumentText()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if !json.Valid([]byte(text)) || decoder.Decode(&object) != nil {
		return nil, errors.New("the arguments were not one JSON object, so the tool was not called")
	}
	if object == nil {
		object = map[string]any{}
	}
	return object, nil
}
