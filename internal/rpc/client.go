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
	"strings"
	"sync/atomic"
)

// ErrTooLarge is returned for an answer over MaxResult.
var ErrTooLarge = errors.New("the answer is larger than 16 MiB")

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
func Post(ctx context.Context, send func(*http.Request) (*http.Response, error), method string, params any, notify Notify) (json.RawMessage, error) {
	body, err := json.Marshal(struct {
		JSONRPC string `json:"jsonrpc"`
		ID      int    `json:"id"`
		Method  string `json:"method"`
		Params  any    `json:"params,omitempty"`
	}{"2.0", 1, method, params})
	if err != nil {
		return nil, &NotSent{err}
	}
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
		answer = Message{}
		err := json.Unmarshal(data, &answer)
		if err == nil && answer.Method != "" && answer.ID == nil && notify != nil {
			notify(answer.Method, answer.Params)
		}
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case answer.Error != nil:
		return nil, answer.Error
	case !bytes.HasPrefix(answer.Result, []byte("{")):
		return nil, errors.New("the answer holds no result")
	}
	return answer.Result, nil
}

// CallParams are the params of tools/call.
type CallParams struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Meta      json.RawMessage `json:"_meta,omitempty"`
}

// Messages calls each for every message in a response, be it JSON or an event stream.
func Messages(response *http.Response, each func(message []byte) error) error {
	kind := response.Header.Get("Content-Type")
	switch {
	case response.StatusCode == http.StatusAccepted:
		return nil
	case strings.HasPrefix(kind, "text/event-stream"):
		return events(response.Body, each)
	case !strings.HasPrefix(kind, "application/json"):
		text, _ := io.ReadAll(io.LimitReader(response.Body, 300))
		return &StatusError{response.StatusCode, strings.TrimSpace(string(text))}
	}
	data, err := ReadAll(response)
	if err != nil {
		return err
	}
	return each(data)
}

// ReadAll reads a response's body, up to MaxResult.
func ReadAll(response *http.Response) ([]byte, error) {
	if response.ContentLength > MaxResult {
		return nil, ErrTooLarge
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, MaxResult+1))
	if len(data) > MaxResult {
		return nil, ErrTooLarge
	}
	return data, err
}

func events(stream io.Reader, each func([]byte) error) error {
	return Events(stream, func(event ServerEvent) error {
		if len(event.Data) == 0 {
			return nil
		}
		return each(event.Data)
	})
}
