package vision

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"comstar/internal/dev/cameratest"
	"comstar/internal/dev/recognizertest"
	"comstar/internal/platform/recognizer"
)

func TestListingFacesNeedsTheFaceModule(t *testing.T) {
	server := recognizertest.New(t, recognizertest.CodeProject)
	s := New(Config{Config: recognizer.Config{URL: server.URL}}, nil, slog.Default())
	defer s.Close()
	if _, err := s.Enrolled(t.Context()); err != nil {
		t.Error(err)
	}
	server.Set(recognizertest.NoModule)
	if _, err := s.Enrolled(t.Context()); err == nil {
		t.Error("a server with no face module passed")
	}
}

func TestAPhotoAtAndOverItsSize(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.jpg")
	for over := range int64(2) {
		if err := errors.Join(os.WriteFile(path, cameratest.Picture(1), 0o600), os.Truncate(path, 10<<20+over)); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadPhoto(path); (err != nil) != (over == 1) {
			t.Errorf("%d over: %v", over, err)
		}
	}
}
