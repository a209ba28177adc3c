package hosted

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"comstar/internal/child"
	"comstar/internal/rpc"
)

// idleConnection is under the 5 s after which Node and uvicorn close one: a call that met the close would be lost.
const idleConnection = 4 * time.Second

var (
	errSessionLost = errors.New("the server has forgotten the session")
	errRejected    = errors.New("the server turned the request away")
	errAnswered    = errors.New("answered")
)

// roundTrip sends a request to a remote server, with its URL and headers. It follows no redirect.
func (p *provider) roundTrip(request *http.Request) (*http.Response, error) {
	address := *p.target.url
	request.URL, request.Host = &address, p.target.header.Get("Host")
	if password, ok := address.User.Password(); ok {
		request.SetBasicAuth(address.User.Username(), password)
	}
	maps.Copy(request.Header, p.target.header)
	response, err := rpc.Send(p.transport, request)
	if err == nil {
		return response, nil
	}
	masked := request.Context().Err()
	if masked == nil {
		masked = errors.New(child.Masker(p.target.secrets).Replace(err.Error()))
	}
	if rpc.Unsent(err) {
		return nil, &rpc.NotSent{Cause: masked}
	}
	return nil, masked
}

// A remote is a wire over streamable HTTP.
type remote struct {
	client    *client
	roundTrip func(*http.Request) (*http.Response, error)

	mu                sync.Mutex
	session, revision string
}

func (r *remote) greeted(revision string) {
	r.mu.Lock()
	r.revision = revision
	r.mu.Unlock()
}

// request returns the session too, which is empty for a stateless server.
func (r *remote) request(ctx context.Context, method string, body []byte) (*http.Request, string) {
	request, _ := rpc.NewPost(ctx, "", body) // only a bad URL fails
	request.Method = method
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.session != "" {
		request.Header.Set(mcp.HeaderSessionID, r.session)
	}
	if r.revision != "" {
		request.Header.Set(mcp.HeaderProtocolVersion, r.revision)
	}
	return request, r.session
}

func (r *remote) send(ctx context.Context, message rpc.Message, asked *question) error {
	body, err := json.Marshal(message)
	if err != nil {
		return &rpc.NotSent{Cause: err}
	}
	request, session := r.request(ctx, http.MethodPost, body)
	if message.Method == "notifications/cancelled" && session == "" {
		return nil // it could end another client's call; the closed stream has said it already
	}
	if asked != nil && r.client.stateless {
		request.Header.Set(mcp.HeaderProtocolVersion, statelessRevision)
		for name, value := range mcp.StandardHeaders(statelessRevision, mcp.MCPMethod(message.Method), message.Params) {
			request.Header.Set(name, value)
		}
	}
	response, err := r.roundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	status := response.StatusCode
	if session != "" && (status == http.StatusNotFound || status == http.StatusBadRequest && r.refusesPing(ctx)) {
		return &rpc.NotSent{Cause: errSessionLost}
	}
	if message.Method == "initialize" {
		r.mu.Lock()
		r.session = response.Header.Get(mcp.HeaderSessionID)
		r.mu.Unlock()
	}
	if asked == nil {
		return nil
	}
	err = r.read(response, asked)
	switch {
	case errors.Is(err, errAnswered):
		return nil
	case status >= 300 && status < 500:
		return &rpc.NotSent{Cause: fmt.Errorf("%w with HTTP %d", errRejected, status)}
	case errors.Is(err, rpc.ErrTooLarge):
		return err
	}
	return fmt.Errorf("the server's reply (HTTP %d) ended without an answer", status) // its body may quote a secret
}

// refusesPing tells a bad request from an unknown session, which many servers also answer with 400.
func (r *remote) refusesPing(ctx context.Context) bool {
	request, _ := r.request(ctx, http.MethodPost, []byte(`{"jsonrpc":"2.0","id":0,"method":"ping"}`))
	response, err := r.roundTrip(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusBadRequest
}

// read returns errAnswered as soon as the question is.
func (r *remote) read(response *http.Response, asked *question) error {
	return rpc.Messages(response, func(data []byte) error {
		var message rpc.Message
		if json.Unmarshal(data, &message) == nil && r.client.receive(message, asked) {
			return errAnswered
		}
		return nil
	})
}

// listen takes the notifications that belong to no request, for as long as the server offers them.
func (r *remote) listen() {
	ctx := r.client.ctx
	for {
		request, session := r.request(ctx, http.MethodGet, nil)
		if session == "" {
			return
		}
		if response, err := r.roundTrip(request); err == nil {
			_ = r.read(response, nil)
			_ = response.Body.Close()
			if response.StatusCode != http.StatusOK && response.StatusCode < 500 {
				return
			}
		}
		if !pause(ctx, 3*time.Second) {
			return
		}
	}
}

// leave lets the server free the session.
func (r *remote) leave() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if request, session := r.request(ctx, http.MethodDelete, nil); session != "" {
		if response, err := r.roundTrip(request); err == nil {
			_ = response.Body.Close()
		}
	}
}

// pause returns false if the context ends first.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}
