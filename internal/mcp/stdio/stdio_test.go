package stdio

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestRunEndsItsCallsAndItsStreamWithItsContext(t *testing.T) {
	arrived := make(chan struct{})
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if strings.Contains(string(body), "notifications/initialized") {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		arrived <- struct{}{}
		<-r.Context().Done()
	}))
	defer hub.Close() // waits for both requests to be hung up on

	in, client := io.Pipe()
	defer client.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	relay := &Relay{URL: hub.URL, Out: io.Discard, Log: slog.New(slog.DiscardHandler)}
	ended := make(chan error)
	go func() { ended <- relay.Run(ctx, in) }()
	_, _ = io.WriteString(client, `{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"wait_for_event"}}
`)
	<-arrived
	<-arrived
	cancel()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}
