package rpc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync/atomic"

	"comstar/internal/platform/budget"
)

var (
	// ErrTooLarge is returned for an answer over MaxResult.
	ErrTooLarge = errors.New("the answer is larger than 16 MiB")
	// ErrNoRoom is returned for an answer that its caller's budget had no room for.
	ErrNoRoom = errors.New("its answer was dropped, since too many large requests and unread results are open")

	errAnswered = errors.New("answered")
)

// SizeError turns a budget's errors into ErrTooLarge and ErrNoRoom, and leaves others alone.
func SizeError(err error) error {
	switch {
	case errors.Is(err, budget.ErrTooLong):
		return ErrTooLarge
	case errors.Is(err, budget.ErrFull):
		return ErrNoRoom
	}
	return err
}

// A NotSent error means that the server cannot have received the request.
type NotSent struct{ Cause error }

func (e *NotSent) Error() string { return e.Cause.Error() }
func (e *NotSent) Unwrap() error { return e.Cause }

// Unsent reports whether err is, or wraps, a *NotSent.
func Unsent(err error) bool {
	_, unsent := errors.AsType[*NotSent](err)
	return unsent
}

// A StatusError is an HTTP answer that holds no JSON-RPC message.
type StatusError struct {
	Status int
	Text   string
}

func (e *StatusError) Error() string { return fmt.Sprintf("HTTP %d: %s", e.Status, e.Text) }

// NewPost makes the HTTP request for one message.
func NewPost(ctx context.Context, url string, message []byte) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(message))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	return request, nil
}

// Send makes one round trip, and tells a request that never left from one whose answer is lost.
func Send(transport http.RoundTripper, request *http.Request) (*http.Response, error) {
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{
		GetConn: func(string) { connected.Store(false) }, // the transport starts over only if it wrote nothing
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}
	response, err := transport.RoundTrip(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
	if err != nil && !connected.Load() {
		return nil, &NotSent{err}
	}
	return response, err
}

// Post asks a stateless server one thing, and returns its result. Send fills in
// the URL and makes the round trip. Notify may be nil.
func Post(
	ctx context.Context, send func(*http.Request) (*http.Response, error), method string, params json.RawMessage, notify Notify,
) (json.RawMessage, error) {
	body := Message{ID: json.RawMessage("1"), Method: method, Params: params}.Line()
	request, err := NewPost(ctx, "", body)
	if err != nil {
		return nil, &NotSent{err}
	}
	response, err := send(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var answer Message
	err = Messages(response, func(data []byte) error {
		message, err := ParseMessage(data)
		switch {
		case err != nil:
			return err
		case message.Method == "":
			answer = message
			return errAnswered
		case message.ID == nil && notify != nil:
			notify(message.Method, message.Params)
		}
		return nil
	})
	if errors.Is(err, errAnswered) {
		_, _ = io.Copy(io.Discard, response.Body) // so that the connection can be used again
		err = nil
	}
	if err != nil {
		return nil, err
	}
	return answer.outcome()
}

const (
	// askID is text, which mcp-go reads faster than a number.
	askID       = `"1"`
	resultStart = `{"jsonrpc":"2.0","id":` + askID + `,"result":`
)

// Ask is Post for a server that gives one message for another.
func Ask(
	ctx context.Context, exchange func(context.Context, []byte) ([]byte, error), method string, params json.RawMessage,
) (json.RawMessage, error) {
	data, err := exchange(ctx, Message{ID: json.RawMessage(askID), Method: method, Params: params}.JSON())
	if err != nil {
		return nil, err
	}
	if result, ok := plainResult(data); ok {
		return result, nil
	}
	answer, err := ParseMessage(data)
	if err != nil {
		return nil, err
	}
	return answer.outcome()
}

// plainResult takes the result out of a response of the usual form in one pass, where decoding takes three.
func plainResult(response []byte) (json.RawMessage, bool) {
	rest, starts := bytes.CutPrefix(response, []byte(resultStart))
	result, ends := bytes.CutSuffix(rest, []byte("}"))
	return slices.Clip(result), starts && ends && bytes.HasPrefix(result, []byte("{")) && json.Valid(result)
}

func (m Message) outcome() (json.RawMessage, error) {
	switch {
	case m.Error != nil:
		return nil, m.Error
	case !bytes.HasPrefix(m.Result, []byte("{")):
		return nil, errors.New("the answer holds no result")
	}
	return m.Result, nil
}

// CallParams are the params of tools/call.
type CallParams struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Meta      json.RawMessage `json:"_meta,omitempty"`
}

// JSON is the params with their parts as they are, which json.Marshal could make six times as long.
func (p CallParams) JSON() json.RawMessage {
	text := pieces{[]byte(`{"name":`), encode(p.Name)}
	if len(p.Arguments) > 0 {
		text = append(text, []byte(`,"arguments":`), p.Arguments)
	}
	if len(p.Meta) > 0 {
		text = append(text, []byte(`,"_meta":`), p.Meta)
	}
	return bytes.Join(append(text, []byte("}")), nil)
}

// Messages calls each for every message in a response, be it JSON or an event stream. A message is charged
// to its request's budget until each returns nil; to keep one until that request ends, return an error.
func Messages(response *http.Response, each func(message []byte) error) error {
	kind := response.Header.Get("Content-Type")
	switch {
	case response.StatusCode == http.StatusAccepted:
		return nil
	case strings.HasPrefix(kind, "text/event-stream"):
		return Events(response, func(event ServerEvent) error {
			if len(event.Data) == 0 {
				return nil
			}
			return each(event.Data)
		})
	case !strings.HasPrefix(kind, "application/json"):
		text, _ := io.ReadAll(io.LimitReader(response.Body, 300))
		return &StatusError{response.StatusCode, strings.TrimSpace(string(text))}
	}
	data, hold, err := readAll(response)
	if err != nil {
		return SizeError(err)
	}
	if err := each(data); err != nil {
		return err
	}
	hold.Release()
	return nil
}

// ReadAll reads a response's body, up to MaxResult, and charges it to its request's budget.
func ReadAll(response *http.Response) ([]byte, error) {
	data, _, err := readAll(response)
	return data, SizeError(err)
}

func readAll(response *http.Response) ([]byte, *budget.Hold, error) {
	if response.ContentLength > MaxResult {
		return nil, nil, ErrTooLarge
	}
	ctx := contextOf(response)
	if response.ContentLength < 0 {
		return readUnsized(ctx, response.Body)
	}
	hold, err := budget.Result(ctx, int(response.ContentLength))
	if err != nil {
		return nil, nil, err
	}
	data := make([]byte, response.ContentLength)
	_, err = io.ReadFull(response.Body, data)
	return data, hold, err
}

func contextOf(response *http.Response) context.Context {
	if response.Request == nil {
		return context.Background()
	}
	return response.Request.Context()
}

func readUnsized(ctx context.Context, body io.Reader) ([]byte, *budget.Hold, error) {
	buffer := budget.NewBuffer(ctx, MaxResult)
	if _, err := io.CopyBuffer(buffer, body, make([]byte, 8<<10)); err != nil {
		buffer.Discard()
		return nil, nil, err
	}
	data, hold := buffer.Take()
	return data, hold, nil
}
