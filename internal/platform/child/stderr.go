package child

import (
	"bytes"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/time/rate"
)

// Limits on what is kept of stderr.
const (
	maxLine        = 1000
	tailLines      = 5
	linesPerSecond = 10
	lineBurst      = 100
	minSecret      = 4 // masking "1" would only garble the log
)

// Masker replaces each secret, and each line of one, with ***.
func Masker(secrets []string) *strings.Replacer {
	parts := strings.Split(strings.Join(secrets, "\n"), "\n")
	slices.SortFunc(parts, func(a, b string) int { return len(b) - len(a) }) // one may begin another
	var pairs []string
	for _, part := range parts {
		part = strings.TrimSpace(part)
		if len(part) >= minSecret {
			pairs = append(pairs, part, "***")
		}
	}
	return strings.NewReplacer(pairs...)
}

// stderr turns a child's writes into masked lines.
type stderr struct {
	log     *slog.Logger
	mask    *strings.Replacer
	secrets []string
	limiter *rate.Limiter
	line    []byte
	cut     bool
	tail    []string
	dropped int

	hushed        atomic.Bool
	logWhenHushed bool
}

func newStderr(log *slog.Logger, secrets []string) *stderr {
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	return &stderr{
		log: log, mask: Masker(secrets), secrets: strings.Fields(strings.Join(secrets, " ")),
		limiter: rate.NewLimiter(linesPerSecond, lineBurst),
	}
}

func (s *stderr) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		part, ended := bytes.CutSuffix(part, []byte("\n"))
		room := maxLine - len(s.line)
		s.line, s.cut = append(s.line, part[:min(len(part), room)]...), s.cut || len(part) > room
		if ended {
			s.flush()
		}
	}
	return len(data), nil
}

func (s *stderr) flush() {
	line := s.mask.Replace(string(s.line))
	if s.cut {
		line = s.withoutSecretStart(line) + "…"
	}
	s.line, s.cut = s.line[:0], false
	line = strings.TrimSpace(line)
	if line == "" {
		return
	}
	s.tail = append(s.tail[max(0, len(s.tail)+1-tailLines):], line)
	if s.hushed.Load() && !s.logWhenHushed {
		return
	}
	if !s.limiter.Allow() {
		s.dropped++
		return
	}
	s.reportDropped()
	s.log.Info("stderr", "line", line)
}

// withoutSecretStart removes a secret that the end of the line has cut in two.
func (s *stderr) withoutSecretStart(line string) string {
	for i := range len(line) {
		if slices.ContainsFunc(s.secrets, func(secret string) bool { return strings.HasPrefix(secret, line[i:]) }) {
			return line[:i]
		}
	}
	return line
}

func (s *stderr) reportDropped() {
	if s.dropped > 0 {
		s.log.Warn("stderr came too fast to log", "dropped", s.dropped)
		s.dropped = 0
	}
}

// finish returns the last lines, as the end of an error message.
func (s *stderr) finish() string {
	s.flush()
	s.reportDropped()
	if len(s.tail) == 0 {
		return ""
	}
	return ": " + strings.Join(s.tail, " | ")
}
