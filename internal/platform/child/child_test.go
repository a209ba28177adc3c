package child

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"log/slog"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestExitKeepsOutputAndKillsWhatIsLeft(t *testing.T) {
	t.Setenv("PRIVATE", "leak")
	const script = `sleep 999 & echo "$KEY$PRIVATE"; printf "bad $KEY" >&2; exit 3`
	p, err := Start(t.Context(), Config{Command: []string{"sh", "-c", script}, Env: []string{"KEY=hunter2"}, Secrets: []string{"hunter2"}})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Stop()
	<-p.Done()
	if out, err := io.ReadAll(p.Stdout); string(out) != "hunter2\n" || err != nil { // ends only once sleep is dead
		t.Errorf("stdout is %q, %v", out, err)
	}
	if got := p.Err().Error(); got != "sh: exit status 3: bad ***" {
		t.Errorf("the error is %q", got)
	}
}

func TestAChildThatIgnoresSignalsEndsWithItsContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	p, err := Start(ctx, Config{Input: "ready\n", Command: []string{"sh", "-c", `trap '' TERM; cat; sleep 999`}})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Stop()
	_, _ = bufio.NewReader(p.Stdout).ReadString('\n')
	cancel()
	if <-p.Done(); !strings.Contains(p.Lost().Error(), "killed") {
		t.Errorf("the error is %v", p.Lost())
	}
}

func TestRestartsBackOffUntilARunLasts(t *testing.T) {
	b := Backoff{Max: time.Second}
	for i, step := range []struct{ run, wait time.Duration }{{0, 0}, {0, 250}, {0, 500}, {1000, 1000}, {0, 1000}, {1001, 0}, {0, 250}} {
		if wait := b.After(step.run * time.Millisecond); wait != step.wait*time.Millisecond {
			t.Errorf("restart %d waits %v", i+1, wait)
		}
	}
}

func TestSecretsAreMaskedWhereverWritesAndLinesAreCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var log bytes.Buffer
		s := newStderr(slog.New(slog.NewTextHandler(&log, nil)), []string{"QQQQ", "QQQQQQQQQQQ"})
		text := strings.Repeat("x", rapid.IntRange(maxLine-15, maxLine).Draw(t, "before")) + "QQQQQQQQQQQ\n"
		split := rapid.IntRange(maxLine-15, len(text)).Draw(t, "split")
		_, _ = s.Write([]byte(text[:split]))
		_, _ = s.Write([]byte(text[split:]))
		if shown := s.finish() + log.String(); strings.Contains(shown, "Q") || !strings.Contains(shown, "xxx") {
			t.Fatal(shown)
		}
	})
}
