package tool

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"comstar/internal/protocol/rpc"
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

// maxFaultText bounds the text that is read as a fault. Of a longer one, only the start is.
const maxFaultText = 64 << 10

// Fault is nil on success. A hosted server's own error has no code.
func (r Result) Fault() *Fault {
	if bytes.Count(r, []byte(`"isError"`)) == bytes.Count(r, []byte(`"isError":false`)) { // many servers say so in every result
		return nil
	}
	var start struct { // decodes no more than it must, since a result may be large
		Content [1]struct{ Text rpc.Span }
		IsError bool
	}
	_ = json.Unmarshal(r, &start)
	if !start.IsError {
		return nil
	}
	var text string
	if quoted := start.Content[0].Text; len(quoted) > maxFaultText {
		text = rpc.StartOf(quoted)
	} else {
		_ = json.Unmarshal(quoted, &text)
	}
	return Parts{Content: []Block{Text(text)}, IsError: true}.Fault()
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
	members := rpc.Members(json.RawMessage(r))
	blocks, separator := []byte(nil), ""
	if content := members["content"]; bytes.HasPrefix(content, []byte("[")) {
		blocks = bytes.TrimSpace(content[1 : len(content)-1])
	}
	if len(blocks) > 0 {
		separator = ","
	}
	members["content"] = slices.Concat([]byte("["), blocks, []byte(separator), marshal(Text(text)), []byte("]"))
	return Result(rpc.Object(members))
}

// Note is a success that holds only a text.
func Note(text string) Result { return Result(marshal(Parts{Content: []Block{Text(text)}})) }
