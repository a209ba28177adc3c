package vision

import (
	"log/slog"
	"testing"

	"comstar/internal/vision/recognizer"
	"comstar/internal/vision/recognizer/recognizertest"
)

func TestProbeNeedsTheFaceModule(t *testing.T) {
	server := recognizertest.New(t, recognizertest.CodeProject)
	s := New(Config{Config: recognizer.Config{URL: server.URL}}, nil, slog.Default())
	defer s.Close()
	if err := s.Probe(t.Context()); err != nil {
		t.Error(err)
	}
	server.Set(recognizertest.NoModule)
	if s.Probe(t.Context()) == nil {
		t.Error("a server with no face module passed")
	}
}
