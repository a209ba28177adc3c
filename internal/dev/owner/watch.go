package owner

import (
	"regexp"
	"strings"
	"sync"
	"testing"

	"comstar/internal/dev/wait"
)

var authorizationURL = regexp.MustCompile(`(https?://[^\s/]+/oauth/authorize\?[^\s\x00-\x1f]+)[\s\x00-\x1f]`)

// A Screen takes a client's output, in which the owner looks for a URL to open.
type Screen struct {
	mu   sync.Mutex
	text strings.Builder
	read int
}

func (s *Screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *Screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// NextURL waits for the client to ask for a login, after the last time that it returned.
func (s *Screen) NextURL(t testing.TB) string {
	t.Helper()
	var url string
	wait.For(t, "the client to print an authorization URL", func() bool {
		text := s.String()
		match := authorizationURL.FindStringSubmatch(text[s.read:])
		if match != nil {
			url, s.read = match[1], len(text)
		}
		return match != nil
	})
	return url
}
