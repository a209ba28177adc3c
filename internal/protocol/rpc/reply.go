package rpc

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// writeTimeout is how long a client that has stopped reading may hold an answer.
const writeTimeout = time.Minute

const eventStart = "event: message\ndata: "

// maxSilence outlasts an ordinary call. Gemini CLI, and proxies such as nginx, give up on a response that is silent for a minute.
const maxSilence = 40 * time.Second

// A reply is plain JSON, unless a notification or a long silence comes first: then it is an event stream.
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
	if !r.finished {
		r.startStream()
		_ = pushEvent(r.w, Message{Method: method, Params: params}.pieces())
	}
}

// keepAlive starts the stream, and keeps proxies from closing a quiet one.
func (r *reply) keepAlive() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.finished {
		r.startStream()
		_ = Push(r.w, []byte(": alive\n\n"))
	}
}

// breakSilences keeps the reply alive until it is finished. Call stop before the handler returns.
func (r *reply) breakSilences() (stop func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var beat *time.Timer
	beat = time.AfterFunc(maxSilence, func() {
		r.keepAlive()
		r.mu.Lock()
		defer r.mu.Unlock()
		if !r.finished {
			beat.Reset(maxSilence)
		}
	})
	return func() {
		r.finish(0, nil)
		beat.Stop()
	}
}

// finish sends the response, if there is one.
func (r *reply) finish(status int, response pieces) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finished = true
	if r.streaming && response != nil {
		_ = pushEvent(r.w, response)
	} else if response != nil {
		writeJSON(r.w, status, response)
	}
}

func (r *reply) startStream() {
	if !r.streaming {
		r.streaming = true
		r.w.Header().Set("Content-Type", "text/event-stream")
		r.w.Header().Set("Cache-Control", "no-cache")
	}
}

// Push sends part of a response at once, giving up on a client that does not read.
func Push(w http.ResponseWriter, data []byte) error {
	renewDeadline(w)
	if _, err := w.Write(data); err != nil {
		return err
	}
	return http.NewResponseController(w).Flush()
}

func renewDeadline(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
}

// pushEvent sends one JSON message as a server-sent event.
func pushEvent(w http.ResponseWriter, message pieces) error {
	renewDeadline(w)
	_, _ = io.WriteString(w, eventStart) // after an error the later writes fail too
	for part := range message.oneLine {
		_, _ = w.Write(part)
	}
	return endEvent(w, "\n\n")
}

func endEvent(w http.ResponseWriter, end string) error {
	if _, err := io.WriteString(w, end); err != nil {
		return err
	}
	return http.NewResponseController(w).Flush()
}

func writeJSON(w http.ResponseWriter, status int, body pieces) {
	renewDeadline(w)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(body.size()))
	w.WriteHeader(status)
	for _, piece := range body {
		_, _ = w.Write(piece)
	}
}

func writeError(w http.ResponseWriter, status int, id json.RawMessage, refusal *Error) {
	writeJSON(w, status, errorResponse(id, refusal))
}

func errorResponse(id json.RawMessage, refusal *Error) pieces {
	if id == nil {
		id = json.RawMessage("null")
	}
	return Message{ID: id, Error: refusal}.pieces()
}

func resultResponse(id json.RawMessage, result pieces) pieces {
	response := pieces{[]byte(`{"jsonrpc":"2.0","id":`), id, []byte(`,"result":`)}
	response = append(response, result...)
	return append(response, []byte("}"))
}
