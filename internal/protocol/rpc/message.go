// Package rpc speaks MCP's streamable HTTP, in every revision, while keeping
// params and results as the bytes they came in. [Read] takes a request and
// [Answer] serves it; [Post] is the client.
package rpc

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"
)

// Limits on one message.
const (
	MaxRequest = 4 << 20
	MaxResult  = 16 << 20

	// maxValues and maxDepth bound a request's JSON, since each value takes far more memory decoded than written.
	maxValues = 100_000
	maxDepth  = 200
	// maxLabel bounds a request's id, method, tool name and progress token, which are repeated and kept.
	maxLabel = 1 << 10
	// maxError bounds a server's error, which unlike a result is copied.
	maxError = 64 << 10
)

// A Message is a JSON-RPC request, notification or response.
type Message struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *Error          `json:"error,omitempty"`
}

// ParseMessage reads a message whose params and result are slices of data.
func ParseMessage(data []byte) (Message, error) {
	var parts struct {
		JSONRPC, Method           string
		ID, Params, Result, Error Span
	}
	err := json.Unmarshal(data, &parts)
	message := Message{
		JSONRPC: parts.JSONRPC, ID: json.RawMessage(parts.ID), Method: parts.Method,
		Params: json.RawMessage(parts.Params), Result: json.RawMessage(parts.Result),
	}
	if err != nil || parts.Error == nil {
		return message, err
	}
	if len(parts.Error) <= maxError {
		err = json.Unmarshal(parts.Error, &message.Error)
		return message, err
	}
	var long struct {
		Code    int
		Message Span
	}
	err = json.Unmarshal(parts.Error, &long)
	message.Error = Errorf(long.Code, "%s (the rest of an error over 64 KiB is left out)", StartOf(long.Message))
	return message, err
}

// Line is the message as one line of JSON, with its line break.
func (m Message) Line() []byte {
	text := m.pieces()
	line := make([]byte, 0, text.size()+1)
	for part := range text.oneLine {
		line = append(line, part...)
	}
	return append(line, '\n')
}

// JSON is the message with its parts as they are.
func (m Message) JSON() []byte { return bytes.Join(m.pieces(), nil) }

func (m Message) pieces() pieces {
	text := append(make(pieces, 0, 8), []byte(`{"jsonrpc":"2.0"`))
	if len(m.ID) > 0 {
		text = append(text, []byte(`,"id":`), m.ID)
	}
	if m.Method != "" {
		text = append(text, []byte(`,"method":`), encode(m.Method))
	}
	if len(m.Params) > 0 {
		text = append(text, []byte(`,"params":`), m.Params)
	}
	if len(m.Result) > 0 {
		text = append(text, []byte(`,"result":`), m.Result)
	}
	if m.Error != nil {
		text = append(text, []byte(`,"error":`), encode(m.Error))
	}
	return append(text, []byte("}"))
}

// An Error is a JSON-RPC error: a fault in the protocol, not in a tool.
type Error struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Errorf makes a JSON-RPC error.
func Errorf(code int, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// NoMethod is the answer to a method that a server does not have.
func NoMethod(method string) *Error {
	return Errorf(mcp.METHOD_NOT_FOUND, "there is no method %.64q here", method)
}

// Notify sends a notification to a client.
type Notify func(method string, params json.RawMessage)
