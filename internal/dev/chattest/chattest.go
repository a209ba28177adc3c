// Package chattest is a scripted stand-in for an OpenAI-compatible chat server.
package chattest

import (
	"bytes"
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

// A Server gives its messages in order, and then fails. A warm-up, which asks for one token, uses none of them.
type Server struct {
	URL string

	judge  http.Handler
	script []string

	mu       sync.Mutex
	requests []Request
	refusals []string
}

// A Request is what the server was asked.
type Request struct {
	Body, Authorization string `json:"-"`

	Model     string
	Stream    bool
	Effort    string `json:"reasoning_effort"`
	MaxTokens int    `json:"max_tokens"`
	Messages  []struct {
		Role, Content string
		Calls         []struct{ Function struct{ Arguments any } } `json:"tool_calls"`
	}
	Tools []struct {
		Function struct {
			Name       string
			Parameters struct{ Properties map[string]any }
		}
	}
}

// Own, in a script, lets the judge's own answer through.
const Own = "own"

// Start serves until the test ends. It refuses what real servers do, but for a request's length.
func Start(t testing.TB, messages ...string) *Server { return Before(t, &Imitation{}, messages...) }

// Before is Start with a judge, which gets every request first, and whose refusals stand. It may be a proxy for a real server.
func Before(t testing.TB, judge http.Handler, messages ...string) *Server {
	s := &Server{judge: judge, script: messages}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL + "/v1"
	return s
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	verdict := httptest.NewRecorder()
	s.judge.ServeHTTP(verdict, r)
	request := Request{Body: string(body), Authorization: r.Header.Get("Authorization")}
	_ = json.Unmarshal(body, &request)

	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case verdict.Code != http.StatusOK:
		s.refusals = append(s.refusals, verdict.Body.String())
	case r.Method == http.MethodGet || request.MaxTokens == 1:
	case len(s.requests) == len(s.script):
		http.Error(w, "not in the script", http.StatusInternalServerError)
		return
	default:
		message := s.script[len(s.requests)]
		s.requests = append(s.requests, request)
		if message != Own && request.Stream {
			stream(w, message)
			return
		}
		if message != Own {
			_, _ = fmt.Fprintf(w, `{"choices":[{"message":%s}]}`, message)
			return
		}
	}
	w.WriteHeader(verdict.Code)
	_, _ = verdict.Body.WriteTo(w)
}

// Refusals are the bodies of the judge's so far.
func (s *Server) Refusals() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refusals)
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
