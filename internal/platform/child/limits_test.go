package child

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestALineAtAndOverItsLength(t *testing.T) {
	line := strings.Repeat("x", 1000)
	for written, want := range map[string]string{line: line, line + "x": line + "…"} {
		s := newStderr(nil, nil)
		_, _ = s.Write([]byte(written + "\n"))
		if got := s.finish(); got != ": "+want {
			t.Errorf("%d bytes became %d, ending in %q", len(written), len(got)-2, got[max(0, len(got)-5):])
		}
	}
}

func TestLinesPastTheBurstAreRationed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		s := newStderr(slog.New(slog.NewTextHandler(&log, nil)), nil)
		for _, want := range []int{100, 110} {
			_, _ = s.Write([]byte(strings.Repeat("x\n", 101)))
			if got := strings.Count(log.String(), "line=x"); got != want {
				t.Errorf("%d lines, want %d", got, want)
			}
			time.Sleep(time.Second)
		}
	})
}
