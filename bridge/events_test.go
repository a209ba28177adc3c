package bridge

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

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
