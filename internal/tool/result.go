package tool

import (
	"bytes"
	"cmp"
	"encoding/json"

	"comstar/internal/rpc"
)

// A Result is the JSON of an MCP tools/call result.
type Result []byte

// A Block is one piece of a result's content.
type Block struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	Data     []byte `json:"data,omitempty"`
	MIMEType string `json:"mimeType,omitempty"`
}

// Text makes a text block.
func Text(text string) Block { return Block{Type: "text", Text: text} }

// Parts is a result taken apart.
type Parts struct {
	Content    []Block         `json:"content"`
	Structured json.RawMessage `json:"structuredContent,omitempty"`
	IsError    bool            `json:"isError,omitempty"`
}

// Success carries an object, and then any further blocks.
func Success(object any, more ...Block) Result {
	data := marshal(object)
	return Result(marshal(Parts{Content: append([]Block{Text(string(data))}, more...), Structured: data}))
}

// Result carries the fault.
func (f *Fault) Result() Result {
	return Result(marshal(Parts{Content: []Block{Text(string(marshal(f)))}, IsError: true}))
}

// Parts takes the result apart, as far as it can be read.
func (r Result) Parts() (parts Parts) {
	_ = json.Unmarshal(r, &parts)
	return parts
}

// Fault is nil on success. A hosted server's own error has no code.
func (r Result) Fault() *Fault {
	if !bytes.Contains(r, []byte(`"isError"`)) {
		return nil
	}
	return r.Parts().Fault()
}

// Fault is nil on success.
func (parts Parts) Fault() *Fault {
	if !parts.IsError {
		return nil
	}
	var fault Fault
	text := append(parts.Content, Block{})[0].Text
	if json.Unmarshal([]byte(text), &fault) != nil || fault.Code == "" {
		return &Fault{Message: cmp.Or(text, "the tool reported an error")}
	}
	return &fault
}

// WithNote returns the result with one more text block, after its own.
func (r Result) WithNote(text string) Result {
	var content []json.RawMessage
	_ = json.Unmarshal(rpc.Members(json.RawMessage(r))["content"], &content)
	return Result(rpc.With(json.RawMessage(r), "content", append(content, marshal(Text(text)))))
}

// Note is a success that holds only a text.
func Note(text string) Result { return Result(marshal(Parts{Content: []Block{Text(text)}})) }
