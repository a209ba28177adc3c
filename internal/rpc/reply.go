package rpc

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// writeTimeout is how long a client that has stopped reading may hold an answer.
const writeTimeout = time.Minute

// A reply is plain JSON, unless a notification comes first: then it is an event stream.
type reply struct {
	w         http.ResponseWriter
	mu        sync.Mutex
	streaming bool
	finished  bool
}

// notify may be called from any goroutine, and does nothing once the reply is finished.
func (r *reply) notify(method string, params json.RawMessage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if data, err := json.Marshal(Message{JSONRPC: "2.0", Method: method, Params: params}); err == nil && !r.finished {
		r.event(data)
	}
}

// keepAlive starts the stream, and keeps proxies from closing a quiet one.
func (r *reply) keepAlive() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stream([]byte(": alive\n\n"))
}

// finish sends the response, if there is one.
func (r *reply) finish(status int, response []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finished = true
	if r.streaming && response != nil {
		r.event(response)
	} else if response != nil {
		writeJSON(r.w, status, response)
	}
}

func (r *reply) event(data []byte) { r.stream(Event(data)) }

// Event wraps one JSON message as a server-sent event.
func Event(message []byte) []byte {
	event := bytes.NewBufferString("event: message\ndata: ")
	_ = json.Compact(event, message)
	event.WriteString("\n\n")
	return event.Bytes()
}

func (r *reply) stream(data []byte) {
	if !r.streaming {
		r.streaming = true
		r.w.Header().Set("Content-Type", "text/event-stream")
		r.w.Header().Set("Cache-Control", "no-cache")
	}
	_ = Push(r.w, data)
}

// Push sends part of a response at once, giving up on a client that does not read.
func Push(w http.ResponseWriter, data []byte) error {
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
	if _, err := w.Write(data); err != nil {
		return err
	}
	return control.Flush()
}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

func writeError(w http.ResponseWriter, status int, id json.RawMessage, refusal *Error) {
	writeJSON(w, status, errorResponse(id, refusal))
}

func errorResponse(id json.RawMessage, refusal *Error) []byte {
	if id == nil {
		id = json.RawMessage("null")
	}
	data, _ := json.Marshal(Message{JSONRPC: "2.0", ID: id, Error: refusal})
	return data
}

func resultResponse(id, result json.RawMessage) []byte {
	return bytes.Join([][]byte{[]byte(`{"jsonrpc":"2.0","id":`), id, []byte(`,"result":`), result, []byte("}")}, nil)
}
