// Package chattest is a scripted stand-in for an OpenAI-compatible chat server.
package chattest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A Server gives its messages in order, and then fails.
type Server struct {
	URL string

	mu       sync.Mutex
	requests []Request
}

// A Request is what the server was asked.
type Request struct {
	Body, Authorization string `json:"-"`

	Model    string
	Messages []struct{ Role, Content string }
	Tools    []struct{ Function struct{ Name string } }
}

// Start serves until the test ends.
func Start(t testing.TB, messages ...string) *Server {
	s := &Server{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		request := Request{Body: string(body), Authorization: r.Header.Get("Authorization")}
		if r.URL.Path != "/v1/chat/completions" || json.Unmarshal(body, &request) != nil || len(s.requests) == len(messages) {
			http.Error(w, "not in the script", http.StatusInternalServerError)
			return
		}
		_, _ = fmt.Fprintf(w, `{"choices":[{"message":%s}]}`, messages[len(s.requests)])
		s.requests = append(s.requests, request)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL + "/v1"
	return s
}

// Says is a message in words.
func Says(text string) string { return fmt.Sprintf(`{"role":"assistant","content":%q}`, text) }

// Calls is a message that calls tools, each given by its name and then its arguments.
func Calls(pairs ...string) string {
	var calls []string
	for pair := range slices.Chunk(pairs, 2) {
		calls = append(calls, fmt.Sprintf(`{"id":"c%d","type":"function","function":{"name":%q,"arguments":%q}}`, len(calls), pair[0], pair[1]))
	}
	return `{"role":"assistant","content":null,"tool_calls":[` + strings.Join(calls, ",") + `]}`
}

// Requests are those answered so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Names are those of the tools on offer.
func (r Request) Names() (names []string) {
	for _, offered := range r.Tools {
		names = append(names, offered.Function.Name)
	}
	return names
}

// Contents are those of one role's messages.
func (r Request) Contents(role string) (texts []string) {
	for _, message := range r.Messages {
		if message.Role == role {
			texts = append(texts, message.Content)
		}
	}
	return texts
}
