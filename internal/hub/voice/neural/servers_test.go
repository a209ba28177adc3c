package neural

import (
	"context"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/dev/wait"
	"comstar/internal/platform/wyoming"
	"comstar/internal/protocol/health"
)

func (s *site) open(t *testing.T, private ...string) *Servers {
	servers := Open(s.Data, func() []string { return private }, slog.New(slog.NewTextHandler(t.Output(), nil)))
	t.Cleanup(servers.Close)
	return servers
}

func order(text string) []wyoming.Event {
	return []wyoming.Event{{Type: "transcribe", Data: wyoming.Data{Text: text}}}
}

func ask(t *testing.T, s *Servers, role Role, text string) (string, error) {
	ctx, cancel := context.WithTimeout(t.Context(), wait.Patience)
	defer cancel()
	answer, err := s.Ask(ctx, role, order(text))
	if err != nil {
		return "", err
	}
	return answer[0].Data.Text, nil
}

func answers(t *testing.T, s *Servers, role Role, text, want string) {
	t.Helper()
	if got, err := ask(t, s, role, text); err != nil || !strings.HasSuffix(got, want) {
		t.Errorf("to %q, %s answers %q, not %q: %v", text, role, got, want, err)
	}
}

func TestARunningHubFollowsEachSetup(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	servers := s.open(t)
	servers.Want(Recogniser, Voice)
	if servers.Language() != "" || servers.Checks() != nil {
		t.Fatal("an empty folder has engines")
	}
	for language, model := range map[string]string{"en": "small.en", "de": "small"} {
		s.install(t, Choice{Language: language})
		wait.For(t, "the hub to notice", func() bool { return servers.Language() == language })
		answers(t, servers, Recogniser, "", model)
	}
	servers.Want(Voice)
	_, err := ask(t, servers, Recogniser, "")
	fails(t, err, "has been stopped")
	if found := health.Run(t.Context(), wait.Patience, servers.Checks()); len(found) != 1 || found[0].State != health.OK {
		t.Errorf("doctor finds %+v", found)
	}
}

func TestAnEngineIsRestarted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	record := s.install(t, Choice{})
	servers := s.open(t)
	servers.Want(Recogniser)
	_, err := ask(t, servers, Recogniser, "crash private words")
	fails(t, err, "exit status 1")
	if strings.Contains(err.Error(), "private") {
		t.Errorf("the error quotes what was said: %v", err)
	}
	_, err = ask(t, servers, Recogniser, "flood")
	fails(t, err, "over 8 MiB")
	answers(t, servers, Recogniser, "", "small.en")

	weights := s.path(record.Recogniser.Folder, "weights")
	must.Succeed(t, os.WriteFile(weights, []byte("corrupt"), 0o600))
	_, _ = ask(t, servers, Recogniser, "crash")
	found := health.Run(t.Context(), wait.Patience, servers.Checks())[0]
	if found.State != health.Failed || !strings.Contains(found.Detail, "does not load") || found.Fix != repair {
		t.Errorf("doctor finds %+v", found)
	}
	must.Succeed(t, os.WriteFile(weights, []byte("mended"), 0o600))
	wait.For(t, "the engine to start", func() bool {
		text, _ := ask(t, servers, Recogniser, "")
		return text == "mended"
	})
}

func TestAHungEngineIsEnded(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	p, err := start(t.Context(), s.path(), s.install(t, Choice{}).program(Voice), nil)
	must.Succeed(t, err)
	_, err = p.ask(order("hang"), time.Millisecond)
	fails(t, err, "no answer in 1ms")
	<-p.Done()
}

func TestAnAnswerGoesOnlyToWhoeverAsked(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.install(t, Choice{})
	servers := s.open(t)
	servers.Want(Voice)
	for range 50 {
		left, cancel := context.WithCancel(t.Context())
		go cancel()
		_, _ = servers.Ask(left, Voice, order("say theirs"))
		answers(t, servers, Voice, "say ours", "ours")
	}
}

func TestEnginesAreConfined(t *testing.T) {
	t.Parallel()
	s, key := newSite(t), filepath.Join(t.TempDir(), "key")
	store := filepath.Join(s.Data, "hub.db")
	must.Succeed(t, os.WriteFile(key, nil, 0o600))
	must.Succeed(t, os.WriteFile(store, nil, 0o600))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must.Succeed(t, err)
	defer listener.Close()
	s.install(t, Choice{})
	servers := s.open(t, key)
	servers.Want(Voice)
	for text, want := range map[string]string{
		"read " + s.path(recordName):           recordName,
		"read " + store:                        "permission denied",
		"read " + key:                          "permission denied",
		"write " + s.path(recordName):          "permission denied",
		"dial tcp " + listener.Addr().String(): "socket: operation not permitted",
		"dial udp " + listener.Addr().String(): "socket: operation not permitted",
		"dial unix " + store:                   "socket: operation not permitted",
	} {
		answers(t, servers, Voice, text, want)
	}
}
