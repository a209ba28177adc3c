package rpc

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// A sluggard takes its time over every request.
type sluggard struct {
	Server
	takes time.Duration
}

func (s sluggard) Handle(context.Context, *Request, Notify) (json.RawMessage, error) {
	time.Sleep(s.takes)
	return json.RawMessage("{}"), nil
}

func TestALongCallIsNeverSilentForAMinute(t *testing.T) {
	const either, answer = "application/json, text/event-stream", `{"jsonrpc":"2.0","id":1,"result":{}}`
	const event = "event: message\ndata: " + answer + "\n\n"
	for _, c := range []struct {
		takes              time.Duration
		accept, kind, body string
	}{
		{39 * time.Second, either, "application/json", answer},
		{41 * time.Second, either, "text/event-stream", ": alive\n\n" + event},
		{601 * time.Second, either, "text/event-stream", strings.Repeat(": alive\n\n", 15) + event},
		{601 * time.Second, "*/*", "application/json", answer},
	} {
		synctest.Test(t, func(t *testing.T) {
			request, _ := Parse([]byte(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a"}}`))
			post, got := httptest.NewRequest(http.MethodPost, "/mcp", nil), httptest.NewRecorder()
			post.Header.Set("Accept", c.accept)
			Answer(got, post, request, sluggard{takes: c.takes})
			if kind := got.Header().Get("Content-Type"); kind != c.kind || got.Body.String() != c.body {
				t.Errorf("after %v, accepting %s: got %s %q", c.takes, c.accept, kind, got.Body)
			}
		})
	}
}
