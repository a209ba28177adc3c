package turn

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"comstar/internal/dev/chattest"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/health"
)

// judged is script with a server that first shows each request to look, which may refuse it with a body.
func (h *home) judged(t *testing.T, look func(context.Context, chattest.Request) string, messages ...string) *chattest.Server {
	server := chattest.Before(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := chattest.Request{Body: string(body)}
		_ = json.Unmarshal(body, &request)
		if refusal := look(r.Context(), request); refusal != "" {
			http.Error(w, refusal, http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		new(chattest.Imitation).ServeHTTP(w, r)
	}), messages...)
	h.talk.Chat.URL = server.URL
	return server
}

func TestAServerGetsItsOwnMembersBack(t *testing.T) {
	h := newHome(t, Room{})
	const signature, thought = `"extra_content":{"google":{"thought_signature":"c2ln"}}`, `"reasoning_content":"hm"`
	server := h.script(t, `{"refusal":null,`+thought+`,"tool_calls":[{"function":{"name":"feeder_feed","arguments":{"a":1}},`+signature+`}]}`,
		chattest.Says("Fed."))
	h.turn("feed the cat")
	same(t, h.said, "Fed.")
	body := server.Requests()[1].Body
	for _, want := range []string{signature, thought, `"arguments":"{\"a\":1}"`, `"role":"assistant"`, `"tool_call_id":"`} {
		if !strings.Contains(body, want) || strings.Contains(body, "refusal") {
			t.Errorf("want %s, and no null, in %s", want, body)
		}
	}
}

func TestMalformedArgumentsAreNeitherRunNorEchoed(t *testing.T) {
	for _, arguments := range []string{"{oops", `{"a":1}{"a":2}`, "[1]", "7"} {
		h := newHome(t, Room{})
		server := h.script(t, chattest.Calls("feeder_feed", arguments), chattest.Says("I could not."))
		h.turn("feed the cat")
		same(t, h.said, "I could not.")
		same(t, h.done)
		if told := server.Requests()[1].Contents("tool")[0]; !strings.Contains(told, "INVALID_PARAMS") {
			t.Errorf("%s: the model was told %s", arguments, told)
		}
	}
}

func TestThinkingIsTurnedOffUnlessThatIsRefused(t *testing.T) {
	h := newHome(t, Room{})
	server := h.judged(t, func(_ context.Context, r chattest.Request) string {
		if r.Effort == "none" {
			return `{"error":{"code":"unsupported_value"}}`
		}
		return ""
	}, chattest.Says("One."), chattest.Says("Two."), chattest.Says("Three."))
	h.turn("first", "second")
	same(t, h.said, "One.", "Two.")
	h.talk.Chat.Effort = "low"
	h.turn("third")
	if len(server.Refusals()) != 1 || server.Requests()[2].Effort != "low" {
		t.Errorf("%d refusals, and then %s", len(server.Refusals()), server.Requests()[2].Body)
	}
}

func TestTheLogHasTheServersCodeAndNotItsProse(t *testing.T) {
	h := newHome(t, Room{})
	h.judged(t, func(context.Context, chattest.Request) string {
		return `{"error":{"code":"no_tools","message":"the cat"}}`
	})
	h.turn("feed the cat")
	if log := h.log.String(); !strings.Contains(log, "HTTP 400 (no_tools)") || strings.Contains(log, "the cat") {
		t.Error(log)
	}
}

func TestAnOverflowIsTriedAgainWithLessAndNotForEver(t *testing.T) {
	for limit, want := range map[int]string{20000: "Fine.", 10: sayFailed} {
		h := newHome(t, Room{})
		server := h.judged(t, func(_ context.Context, r chattest.Request) string {
			if len(r.Body) > limit && r.MaxTokens == 0 {
				return `{"error":{"code":"context_length_exceeded"}}`
			}
			return ""
		}, chattest.Says("Fine."))
		var past history
		for range 6 {
			past.add(strings.Repeat("ask ", 2000), "Yes.")
		}
		e := &exchange{Host: h.Host, turn: newTurn(t.Context(), "kitchen"), talk: h.talk, warming: h.talk.model(Room{}).warm(t.Context(), h.Host)}
		said, err := e.converse(t.Context(), past.recent(), "and now")
		e.finishSpeaking()
		if err != nil {
			said, _ = e.explain(err, false)
		}
		if refused := len(server.Refusals()); said != want || refused == 0 || refused > maxOverflows+1 {
			t.Errorf("with %d bytes, it said %q after %d refusals: %v", limit, said, refused, err)
		}
	}
}

func TestALoadOutlastsTheTurnThatBeganIt(t *testing.T) {
	h := newHome(t, Room{})
	loaded := make(chan struct{})
	var loads, abandoned atomic.Int32
	h.judged(t, func(ctx context.Context, r chattest.Request) string {
		if r.MaxTokens == 1 {
			loads.Add(1)
			select {
			case <-loaded:
			case <-ctx.Done():
				abandoned.Add(1)
			}
		}
		return ""
	}, chattest.Says("Ready."))
	h.turn()
	wait.For(t, "the wake word to start a load", func() bool { return loads.Load() == 1 })
	h.turn("louder")
	same(t, h.said, "Louder.")
	close(loaded)
	h.turn("are you there")
	same(t, h.said, "Ready.")
	h.turn()
	h.turns.Wait()
	if loads.Load() != 1 || abandoned.Load() != 0 {
		t.Errorf("%d loads, of which %d were abandoned", loads.Load(), abandoned.Load())
	}
	h.talk.model(Room{}).answered = time.Now().Add(-staysWarm)
	h.turn()
	h.turns.Wait()
	if loads.Load() != 2 {
		t.Error("an idle model was not warmed again")
	}
}

func TestThePromptGivesTheTimeZone(t *testing.T) {
	now := time.Date(2026, 7, 1, 9, 5, 0, 0, time.FixedZone("Asia/Kolkata", 330*60))
	const want = "It is Wednesday 1 July 2026, 09:05 in the time zone Asia/Kolkata (UTC+05:30)."
	if got := (&exchange{talk: &Talk{}}).setting(now); !strings.Contains(got, want) {
		t.Error(got)
	}
	if got := clock(time.Now()); strings.Contains(got, "Local") || strings.Contains(got, "zoneinfo") {
		t.Error(got)
	}
}

func TestDoctorFindsAChatServerThatIsDownOrRefusesTheKey(t *testing.T) {
	var status atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/models" || r.Header.Get("Authorization") != "Bearer k" {
			t.Errorf("it asked for %s, or without the key", r.URL)
		}
		w.WriteHeader(int(status.Load()))
	}))
	state := func() health.State {
		return health.Run(t.Context(), wait.Patience, Chat{URL: server.URL, Key: "k"}.Checks())[0].State
	}
	for answer, want := range map[int32]health.State{200: health.OK, 404: health.OK, 401: health.Failed, 502: health.Failed} {
		if status.Store(answer); state() != want {
			t.Errorf("after a %d it is not %s", answer, want)
		}
	}
	if server.Close(); state() != health.Failed {
		t.Error("a server that is down has not failed")
	}
}

func TestDoctorFindsARoomWithNoTerminal(t *testing.T) {
	talk := &Talk{Rooms: map[string]Room{"kitchen": {}, "hall": {}}}
	found := func(paired ...string) string {
		return fmt.Sprint(health.Run(t.Context(), wait.Patience, talk.Checks(func() []string { return paired })))
	}
	if got := found("hall", "kitchenette"); !strings.Contains(got, "warning no terminal is paired with kitchen,") ||
		!strings.Contains(got, "hall, kitchenette") {
		t.Error(got)
	}
	if got := found("hall", "kitchen"); !strings.Contains(got, "ok spoken turns are on in hall, kitchen") {
		t.Error(got)
	}
	talk = &Talk{Engines: setUp(true)}
	if got := found("hall"); !strings.Contains(got, "ok spoken turns are on in every room") {
		t.Error(got)
	}
}
