// Package contract holds spoken turns with a chat server, real or imitated. It tests the protocol, and not the model's wit:
// the server judges every request, and a script then says which tools the model calls.
package contract

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"comstar/internal/dev/chattest"
)

// A Peer is a server with the model chattest.Model.
type Peer struct {
	Handler http.Handler
	Context int // in tokens
	// Dropped counts the requests that it has silently cut. It is nil for a server that refuses them.
	Dropped func() int
}

// Protocol tests what comstar relies on a server to do, and that the server takes what comstar sends.
func Protocol(t *testing.T, peer Peer) {
	t.Run("what it refuses", peer.refuses)
	t.Run("a request that is too long", peer.overflows)
	t.Run("tools and their results", peer.takesTools)
}

func (p Peer) post(messages, rest string) *httptest.ResponseRecorder {
	body := fmt.Sprintf(`{"model":%q,"max_tokens":1,"messages":[%s]%s}`, chattest.Model, messages, rest)
	request := httptest.NewRequest(http.MethodPost, "http://127.0.0.1/v1/chat/completions", strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	answer := httptest.NewRecorder()
	p.Handler.ServeHTTP(answer, request)
	return answer
}

const hello = `{"role":"user","content":"Hello"}`

func (p Peer) refuses(t *testing.T) {
	for arguments, taken := range map[string]bool{"{}": true, "{oops": false, "": false, "{} {}": false} {
		answer := p.post(hello+","+chattest.Calls("x", arguments)+`,{"role":"tool","tool_call_id":"c0","content":"ok"}`, "")
		if (answer.Code == http.StatusOK) != taken {
			t.Errorf("the arguments %q got %d %s", arguments, answer.Code, answer.Body)
		}
	}
	for schema, taken := range map[string]bool{"{}": true, "true": false} {
		const tools = `,"tools":[{"type":"function","function":{"name":"x","parameters":{"type":"object","properties":{"a":%s}}}}]`
		answer := p.post(hello, fmt.Sprintf(tools, schema))
		if (answer.Code == http.StatusOK) != taken {
			t.Errorf("the schema %s got %d %s", schema, answer.Code, answer.Body)
		}
	}
}

func (p Peer) overflows(t *testing.T) {
	long := fmt.Sprintf(`{"role":"user","content":%q}`, strings.Repeat("7", p.Context))
	answer := p.post(long+","+chattest.Says("Yes.")+","+hello, "")
	want := fmt.Sprintf(`"n_ctx":%d`, p.Context)
	if p.Dropped != nil {
		want = `"system_fingerprint":"fp_ollama"`
	}
	if !strings.Contains(answer.Body.String(), want) {
		t.Errorf("got %d %s, want %s", answer.Code, answer.Body, want)
	}
	if p.Dropped != nil && p.Dropped() != 1 {
		t.Errorf("%d requests were cut, and this one should have been", p.Dropped())
	}
}

// Answer tests that the model's own words are spoken.
func Answer(t *testing.T, p Peer) {
	said, server := house{question: "What is the capital of France?"}.ask(t, p, chattest.Own)
	if !strings.Contains(said, "Paris") || len(server.Refusals()) > 0 || server.Requests()[0].Effort != "none" || !server.Requests()[0].Stream {
		t.Errorf("it said %q, after the refusals %q", said, server.Refusals())
	}
}

// takesTools has the model call a tool with malformed arguments, and then one whose result no context here holds.
func (p Peer) takesTools(t *testing.T) {
	h := house{
		tools:    realTools(t, "home.lights", "home.thermostat", "home.security"),
		question: "Search my mail for the plumber.",
		result:   strings.Repeat("On 2026-03-14 at 09:26, invoice 5358979 for 323.84 was paid. ", 260),
	}
	var before int
	if p.Dropped != nil {
		before = p.Dropped()
	}
	said, server := h.ask(t, p, chattest.Calls("mail_search", "{oops"), chattest.Calls("mail_search", `{"text":"plumber"}`),
		chattest.Says("He was paid."))
	if said != "He was paid." {
		t.Fatalf("it said %q, after the refusals %q", said, server.Refusals())
	}
	requests := server.Requests()
	for _, r := range requests {
		t.Logf("taken: %d of %d tools, %d bytes, in a context of %d tokens", len(r.Tools), len(h.tools), len(r.Body), p.Context)
		if !slices.Equal(r.Contents("user"), []string{h.question}) || !slices.Contains(r.Names(), "mail_search") {
			t.Errorf("the question or its tool was lost: %s", r.Body)
		}
	}
	if result := requests[2].Contents("tool")[1]; !strings.Contains(result, "invoice") || !strings.Contains(result, "[Cut here") {
		t.Errorf("the result became %q", result)
	}
	if p.Dropped != nil {
		if p.Dropped() != before || len(server.Refusals()) > 0 {
			t.Errorf("%d requests were cut, and these refused: %q", p.Dropped()-before, server.Refusals())
		}
		return
	}
	if len(requests[0].Tools) != len(h.tools) {
		t.Errorf("only these tools were offered: %q", requests[0].Names())
	}
	if refusals := server.Refusals(); len(refusals) != 1 || !strings.Contains(refusals[0], "exceed_context_size_error") {
		t.Errorf("want one refusal, of the long result: %q", refusals)
	}
}
