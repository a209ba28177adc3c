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

// With returns a JSON object with one member set, or removed if value is nil.
func With(object json.RawMessage, name string, value any) json.RawMessage {
	members := Members(object)
	delete(members, name)
	if value != nil {
		members[name], _ = json.Marshal(value)
	}
	object, _ = json.Marshal(members)
	return object
}

// Members takes a JSON object apart. Anything else has no members.
func Members(object json.RawMessage) map[string]json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(object, &members) != nil || members == nil {
		return map[string]json.RawMessage{}
	}
	return members
}

// prepend puts members, given as JSON text, in front of an object's own without
// parsing it. Where a name repeats, readers take the object's own, later one.
func prepend(members string, object json.RawMessage) json.RawMessage {
	rest := bytes.TrimSpace(bytes.TrimPrefix(bytes.TrimSpace(object), []byte("{")))
	out := append(append(make([]byte, 0, len(members)+len(rest)+2), '{'), members...)
	if len(rest) > 1 {
		out = append(out, ',')
	}
	return append(out, rest...)
}
