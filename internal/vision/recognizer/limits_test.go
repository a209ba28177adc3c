package recognizer_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"comstar/internal/vision/recognizer"
)

func TestAnAnswerAtAndOverItsSize(t *testing.T) {
	for over := range 2 {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			const answer = `{"success":true}`
			_, _ = io.WriteString(w, strings.Repeat(" ", 1<<20+over-len(answer))+answer)
		}))
		t.Cleanup(server.Close)
		client := recognizer.New(recognizer.Config{URL: server.URL})
		if _, err := client.List(t.Context()); (err != nil) != (over == 1) {
			t.Errorf("%d over: %v", over, err)
		}
		client.Close()
	}
}
