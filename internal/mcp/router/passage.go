package router

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
)

const (
	// The pause before a stream is resumed, if its server names none, and at most.
	defaultRetry, maxRetry = time.Second, 5 * time.Second
	// lingering is how long a stream may take to end after its answer, so that its connection can be used again.
	lingering = 20 * time.Millisecond
)

var (
	errResumable = errors.New("the stream ended before its answer")
	errHeld      = errors.New("the answer is held")
)

// A passage is the client's side of a forwarded request.
type passage struct {
	w http.ResponseWriter
	// holds keeps the answer back until finish, and goes on reading although the client has left.
	holds bool

	started, answered bool
	leftToClient      bool // the stream ended early, and the client will ask for the rest
	lastEvent         string
	retry             time.Duration
	held              *heldAnswer
}

// A heldAnswer is what the provider sent, and what that means.
type heldAnswer struct {
	response *http.Response // nil if the stream has started
	body     []byte
	event    rpc.ServerEvent
	result   json.RawMessage
	err      error
}

func (p *passage) start(response *http.Response) {
	p.started = true
	copyHeaders(p.w.Header(), response.Header)
	p.w.Header().Set("Content-Security-Policy", "sandbox")
	p.w.WriteHeader(response.StatusCode)
	if response.ContentLength < 0 {
		_ = p.write(nil)
	}
}

func (p *passage) write(data []byte) error { return p.unlessHolding(rpc.Push(p.w, data)) }

func (p *passage) unlessHolding(err error) error {
	if p.holds {
		return nil
	}
	return err
}

// answerIn returns nothing if the message is not an answer.
func answerIn(data []byte) (json.RawMessage, error) {
	message, err := rpc.ParseMessage(data)
	switch {
	case err != nil || message.Method != "" || message.ID == nil:
		return nil, nil //nolint:nilerr // it passes as it is
	case message.Error != nil:
		return nil, message.Error
	}
	return message.Result, nil
}

// copyBody passes on a response that is no stream, and returns the answer that it held.
func (p *passage) copyBody(response *http.Response) (tool.Result, error) {
	body, err := rpc.ReadAll(response)
	if err != nil {
		return nil, err
	}
	if !p.holds {
		p.start(response)
		p.answered = true
		return nil, p.write(body)
	}
	result, err := answerIn(body)
	if result == nil && err == nil {
		if response.StatusCode/100 != 4 {
			return nil, io.ErrUnexpectedEOF
		}
		err = rpc.Errorf(mcp.INVALID_PARAMS, "HTTP %d", response.StatusCode)
	}
	p.held = &heldAnswer{response: response, body: body, result: result, err: err}
	return tool.Result(result), err
}

// copyStream passes on each event, and returns the answer that the stream held.
func (p *passage) copyStream(response *http.Response) (tool.Result, error) {
	err := rpc.Events(response, func(event rpc.ServerEvent) error {
		p.note(event)
		result, err := answerIn(event.Data)
		isAnswer := result != nil || err != nil
		if isAnswer && p.holds {
			p.held = &heldAnswer{event: event, result: result, err: err}
			return errHeld
		}
		p.answered = p.answered || isAnswer
		return p.unlessHolding(event.Push(p.w))
	})
	if p.held != nil {
		defer time.AfterFunc(lingering, func() { _ = response.Body.Close() }).Stop()
		_, _ = io.Copy(io.Discard, response.Body)
		return tool.Result(p.held.result), p.held.err
	}
	_ = p.write(nil) // renews the write deadline, which a quiet stream has outlived, so that it ends cleanly
	switch {
	case p.answered:
		return nil, nil
	case err == nil && p.lastEvent != "":
		return nil, errResumable
	}
	return nil, cmp.Or(err, io.ErrUnexpectedEOF)
}

// note keeps what is needed to resume the stream.
func (p *passage) note(event rpc.ServerEvent) {
	p.lastEvent = cmp.Or(event.Field("id"), p.lastEvent)
	p.retry = cmp.Or(p.retry, defaultRetry)
	if ms, err := strconv.Atoi(event.Field("retry")); err == nil {
		p.retry = time.Duration(min(max(ms, 10), int(maxRetry.Milliseconds()))) * time.Millisecond
	}
}

// finish sends the held answer, if that is the outcome, and otherwise answers for the provider.
func (p *passage) finish(request *rpc.Request, result json.RawMessage, err error) {
	switch held := p.held; {
	case held != nil && bytes.Equal(result, held.result) && errors.Is(err, held.err):
		p.sendHeld()
	case !p.started:
		rpc.Respond(p.w, request, result, err)
	case !p.answered && !p.leftToClient:
		rpc.RespondInStream(p.w, request, result, err)
	}
}

func (p *passage) sendHeld() {
	if p.held.response == nil {
		_ = p.held.event.Push(p.w)
		return
	}
	p.start(p.held.response)
	_ = p.write(p.held.body)
}
