package child

import (
	"bufio"
	"bytes"
	"io"
	"log/slog"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func shell(t *testing.T, config Config, script string) *Process {
	t.Helper()
	config.Command = []string{"sh", "-c", script}
	p, err := Start(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Stop)
	return p
}

func TestExitKeepsOutputAndKillsWhatIsLeft(t *testing.T) {
	t.Setenv("PRIVATE", "leak")
	p := shell(t, Config{Env: []string{"KEY=hunter2"}, Secrets: []string{"hunter2"}}, `sleep 999 & echo "$KEY$PRIVATE"; printf "bad $KEY" >&2; exit 3`)
	<-p.Done()
	if out, err := io.ReadAll(p.Stdout); string(out) != "hunter2\n" || err != nil { // ends only once sleep is dead
		t.Errorf("stdout is %q, %v", out, err)
	}
	if got := p.Err().Error(); got != "sh: exit status 3: bad ***" {
		t.Errorf("the error is %q", got)
	}
}

func TestStopEndsAChildThatIgnoresSignals(t *testing.T) {
	p := shell(t, Config{}, `trap '' TERM; echo ready; sleep 999`)
	_, _ = bufio.NewReader(p.Stdout).ReadString('\n')
	p.Stop()
	if err := p.Err(); err == nil || !strings.Contains(err.Error(), "killed") {
		t.Errorf("the error is %v", err)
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
