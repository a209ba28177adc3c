package rpc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net/http"
	"strings"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"comstar/internal/platform/delivery"
)

const (
	maxBatch = 32
	// lastWithBatches is also what a request that names no revision is taken for.
	lastWithBatches = "2025-03-26"
)

// IsBatch reports whether a body is a list, and not one message.
func IsBatch(body []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) }

// SplitBatch returns the messages of a batch from a client of this revision, as slices of body.
func SplitBatch(body []byte, revision string) ([]Span, *Error) {
	if revision != "" && (!isLegacy(revision) || revision > lastWithBatches) {
		return nil, Errorf(mcp.INVALID_REQUEST, "revisions after %s have no batches; send one message at a time", lastWithBatches)
	}
	if refusal := Measure(body).refusal(); refusal != nil {
		return nil, refusal
	}
	var messages []Span
	if err := json.Unmarshal(body, &messages); err != nil {
		return nil, Errorf(mcp.PARSE_ERROR, "the body is not JSON: %s", err)
	}
	if len(messages) == 0 || len(messages) > maxBatch {
		return nil, Errorf(mcp.INVALID_REQUEST, "a batch takes 1 to %d messages", maxBatch)
	}
	return messages, nil
}

// ParseBatched is [Parse] for one message of a batch.
func ParseBatched(message Span) (*Request, *Error) {
	request, refusal := Parse(message)
	if refusal == nil && (request.Method == "initialize" || request.Modern) {
		refusal = Errorf(mcp.INVALID_REQUEST, "this message cannot be part of a batch; send it alone")
	}
	return request, refusal
}

// Turns are a batch's messages in order, each with its refusal if it has one.
type Turns = iter.Seq2[*Request, *Error]

// Turns leaves out each request that its client cancels while it waits. Scope is as for [InFlight.Track].
func (f *InFlight) Turns(ctx context.Context, scope, session string, batch []Span) Turns {
	type turn struct {
		request *Request
		refusal *Error
		waiting context.Context
		done    func()
	}
	return func(yield func(*Request, *Error) bool) {
		turns := make([]turn, len(batch))
		for i, message := range batch {
			t := turn{waiting: ctx, done: func() {}}
			t.request, t.refusal = ParseBatched(message)
			t.request.Session = session
			if t.refusal == nil && t.request.ID != nil {
				waiting, done := f.Track(ctx, scope, t.request)
				t.waiting, t.done = waiting, sync.OnceFunc(done)
				context.AfterFunc(waiting, t.done) // whoever cancels it waits for that
				defer t.done()
			}
			turns[i] = t
		}
		for _, t := range turns {
			t.done()
			if !errors.Is(context.Cause(t.waiting), ErrCancelled) && !yield(t.request, t.refusal) {
				return
			}
		}
	}
}

// AnswerBatch has serve answer each message in turn, as if it had come alone. The answers go out as the events of one
// stream, so that none is held in memory and each is known to be delivered, or not, before the next call is compared with it.
func AnswerBatch(w http.ResponseWriter, r *http.Request, turns Turns, serve func(http.ResponseWriter, *http.Request, *Request)) {
	stream := &reply{w: w}
	for request, refusal := range turns {
		if r.Context().Err() != nil {
			return
		}
		switch {
		case refusal != nil:
			stream.startStream()
			_ = pushEvent(w, errorResponse(request.ID, refusal))
		case request.ID == nil || request.Method == "":
			serve(&batched{header: http.Header{}}, r, request)
		default:
			stream.startStream()
			out := &batched{stream: w, header: http.Header{}}
			delivery.Handler(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				serve(out, r, request)
				out.end(request.ID)
			})).ServeHTTP(w, r)
		}
	}
	if !stream.streaming {
		w.WriteHeader(http.StatusAccepted)
	}
}

// batched turns the HTTP response to one message into events of its batch's stream.
type batched struct {
	stream  http.ResponseWriter // nil for a message that gets no answer
	header  http.Header
	status  int
	inEvent bool
	refusal []byte // the start of a response that is no answer
}

func (b *batched) Header() http.Header    { return b.header }
func (b *batched) WriteHeader(status int) { b.status = status }

// Unwrap gives http.ResponseController the stream.
func (b *batched) Unwrap() http.ResponseWriter { return b.stream }

func (b *batched) refused() bool { return b.status != 0 && b.status != http.StatusOK }

func (b *batched) Write(data []byte) (int, error) {
	switch {
	case b.stream == nil:
		return len(data), nil
	case b.refused():
		b.refusal = append(b.refusal, data[:min(len(data), maxLabel-len(b.refusal))]...)
		return len(data), nil
	case strings.HasPrefix(b.header.Get("Content-Type"), "text/event-stream"):
		return b.stream.Write(data)
	case !b.inEvent:
		b.inEvent = true
		_, _ = io.WriteString(b.stream, eventStart)
	}
	for part := range (pieces{data}).oneLine {
		if _, err := b.stream.Write(part); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

func (b *batched) end(id json.RawMessage) {
	if b.inEvent {
		_ = endEvent(b.stream, "\n\n")
	}
	if b.refused() {
		_ = pushEvent(b.stream, errorResponse(id, Errorf(mcp.INTERNAL_ERROR, "HTTP %d: %s", b.status, bytes.TrimSpace(b.refusal))))
	}
}
