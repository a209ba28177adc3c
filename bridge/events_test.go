package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"comstar/internal/protocol/terminal"
)

// brokenStream takes the greeting, and nothing after it.
type brokenStream struct{ *httptest.ResponseRecorder }

func (s brokenStream) Write(line []byte) (int, error) {
	if s.Body.Len() > 0 {
		return 0, errors.New("the link dropped")
	}
	return s.ResponseRecorder.Write(line)
}

func TestAFailedWriteOfEventsIsReported(t *testing.T) {
	b := openVirtual(t, Options{}, "")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	request := httptest.NewRequestWithContext(ended, http.MethodGet, terminal.EventsPath, nil)
	b.SetAsleep(true)
	b.serveEvents(brokenStream{httptest.NewRecorder()}, request)
	next := httptest.NewRecorder()
	b.serveEvents(next, request)
	if !strings.Contains(next.Body.String(), `"missed"`) {
		t.Errorf("the next stream is %s", next.Body)
	}
}

// An eventStream is the hub's end of the events.
type eventStream struct {
	*httptest.ResponseRecorder
	lines chan []byte
}

func (s eventStream) Write(line []byte) (int, error) {
	s.lines <- line
	return len(line), nil
}

// listenForEvents returns once the stream has begun.
func listenForEvents(t *testing.T, b *bridge) eventStream {
	stream := eventStream{httptest.NewRecorder(), make(chan []byte, 100)}
	var serving sync.WaitGroup
	t.Cleanup(serving.Wait)
	serving.Go(func() {
		b.serveEvents(stream, httptest.NewRequestWithContext(t.Context(), http.MethodGet, terminal.EventsPath, nil))
	})
	<-stream.lines
	return stream
}

// take returns the events since the last call, without their numbers.
func (s eventStream) take() (events []terminal.Event) {
	for {
		select {
		case line := <-s.lines:
			var event terminal.Event
			_ = json.Unmarshal(line, &event)
			events = append(events, terminal.Event{Type: event.Type, Detail: event.Detail})
		case <-time.After(100 * time.Millisecond):
			return events
		}
	}
}
