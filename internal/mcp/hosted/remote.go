package hosted

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"comstar/internal/platform/child"
	"comstar/internal/protocol/rpc"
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
	// net/http resends a POST that has one of these, but knows them only by their usual spelling.
	for _, name := range []string{"Idempotency-Key", "X-Idempotency-Key"} {
		if values, has := request.Header[name]; has {
			delete(request.Header, name)
			request.Header[strings.ToLower(name)] = values
		}
	}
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

func (r *remote) initialized(revision string) {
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
	request, session := r.request(ctx, http.MethodPost, message.Line())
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
	if session != "" && r.lostSession(ctx, response) {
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
	case neverRan(status), status >= 300 && status < 500 && message.Method != "tools/call":
		return &rpc.NotSent{Cause: fmt.Errorf("%w with HTTP %d", errRejected, status)}
	case errors.Is(err, rpc.ErrTooLarge), errors.Is(err, rpc.ErrNoRoom):
		return err
	}
	return fmt.Errorf("the server's reply (HTTP %d) ended without an answer", status) // its body may quote a secret
}

// neverRan reports whether an HTTP status says that the request was refused before any tool saw it.
// A 400 or a 404 does not, since a server may give it for a tool's own failure.
func neverRan(status int) bool {
	switch status {
	case http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusPermanentRedirect,
		http.StatusUnauthorized, http.StatusForbidden, http.StatusMethodNotAllowed, http.StatusNotAcceptable,
		http.StatusProxyAuthRequired, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType,
		http.StatusMisdirectedRequest, http.StatusTooManyRequests:
		return true
	}
	return false
}

// lostSession reports whether a response says that the session is unknown, and so that the request did not run.
// The protocol's status for that is 404, and many servers give 400. Either counts only if a ping is refused alike.
func (r *remote) lostSession(ctx context.Context, response *http.Response) bool {
	if response.StatusCode != http.StatusNotFound && response.StatusCode != http.StatusBadRequest {
		return false
	}
	words := refusalIn(response)
	status, pingWords := r.ping(ctx)
	return status == response.StatusCode && pingWords == words
}

// ping returns the HTTP status that a ping gets, or 0, and the words of a refusal.
func (r *remote) ping(ctx context.Context) (status int, words string) {
	request, _ := r.request(ctx, http.MethodPost, []byte(`{"jsonrpc":"2.0","id":0,"method":"ping"}`))
	response, err := r.roundTrip(request)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		return http.StatusOK, ""
	}
	return response.StatusCode, refusalIn(response)
}

// refusalIn returns what a response says, less the request's id. The body can still be read after it.
func refusalIn(response *http.Response) string {
	body, _ := rpc.ReadAll(response)
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	var message rpc.Message
	if json.Unmarshal(body, &message) == nil && message.Error != nil {
		return message.Error.Message
	}
	return string(body)
}

// read returns errAnswered as soon as the question is.
func (r *remote) read(response *http.Response, asked *question) error {
	return rpc.Messages(response, func(data []byte) error {
		message, err := rpc.ParseMessage(data)
		if err == nil && r.client.receive(message, asked) {
			return errAnswered
		}
		return nil
	})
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
