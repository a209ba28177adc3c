package voice

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/hub/voice/speech"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// house is an engine that takes a second a sentence, and terminals that take three to play one.
type house struct {
	mu     sync.Mutex
	began  time.Time
	played []string

	interrupts bool
}

func (h *house) Say(_ context.Context, sentence string) (terminal.Clip, error) {
	time.Sleep(time.Second)
	return terminal.Clip{PCM: []byte(sentence)}, nil
}

func (*house) Transcribe(context.Context, []byte, []speech.Phrase) (string, error) {
	return "", errors.New("there was nothing to transcribe")
}

func (*house) Keys() []string { return []string{"kitchen", "attic", "hall"} }

func (h *house) Ask(ctx context.Context, room, _ string, question, answer any) error {
	clip, speaking := question.(terminal.Clip)
	if room == "attic" {
		return &rpc.NotSent{Cause: errors.New("offline")}
	} else if !speaking {
		return nil
	}
	h.mu.Lock()
	h.played = append(h.played, time.Since(h.began).String()+" "+string(clip.PCM))
	h.mu.Unlock()
	select {
	case <-time.After(3 * time.Second):
		answer.(*terminal.Spoken).Interrupted = h.interrupts
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func inHouse(t *testing.T, test func(t *testing.T, h *house, call func(name, room, arguments string, rooms ...string) string)) {
	synctest.Test(t, func(t *testing.T) {
		h := &house{began: time.Now()}
		v := &Voice{Rooms: h, Engines: func() (Engines, []speech.Phrase) { return h, nil }}
		test(t, h, func(name, room, arguments string, rooms ...string) string {
			result, err := v.Tools().Call(t.Context(), tool.Call{Caller: caller.Caller{Rooms: rooms}, Tool: name, Room: room, Arguments: json.RawMessage(arguments)})
			if err != nil {
				return string(tool.Explain(err, tool.Traits{}).Code)
			}
			return string(result.Parts().Structured)
		})
	})
}

func want(t *testing.T, got, wanted string) {
	t.Helper()
	if got != wanted {
		t.Errorf("got %s, want %s", got, wanted)
	}
}

func TestSpeechStartsWithItsFirstSentenceAndVoicesTakeTurns(t *testing.T) {
	inHouse(t, func(t *testing.T, h *house, call func(string, string, string, ...string) string) {
		go func() { want(t, call("speak", "kitchen", `{"text":"One. Two. Three."}`), `{"ok":true}`) }()
		synctest.Wait()
		want(t, call("speak", "kitchen", `{"text":"Four."}`), `{"ok":true}`)
		want(t, strings.Join(h.played, ", "), "1s One., 4s Two., 7s Three., 10s Four.")
	})
}

func TestAFullQueueIsRefusedAndStopEndsItAll(t *testing.T) {
	inHouse(t, func(t *testing.T, h *house, call func(string, string, string, ...string) string) {
		var speakers sync.WaitGroup
		for range maxQueued {
			speakers.Go(func() { want(t, call("speak", "kitchen", `{"text":"One. Two."}`), "DEVICE_ERROR") })
		}
		time.Sleep(1500 * time.Millisecond)
		want(t, call("speak", "kitchen", `{"text":"More."}`), "UNAVAILABLE")
		want(t, call("stop_speaking", "all", `{}`), `{"ok":true,"stopped":16}`)
		speakers.Wait()
		want(t, strings.Join(h.played, ", "), "1s One.")
	})
}

func TestAnAnnouncementReportsEachRoomThatItsTokenReaches(t *testing.T) {
	inHouse(t, func(t *testing.T, _ *house, call func(string, string, string, ...string) string) {
		want(t, call("speak", "all", `{"text":"Dinner."}`, "attic", "hall"),
			`{"ok":false,"rooms":[{"room":"attic","ok":false,"code":"UNAVAILABLE","message":"offline"},{"room":"hall","ok":true}]}`)
		want(t, call("listen", "hall", `{}`), `{"text":""}`)
		want(t, call("speak", "hall", `{"text":"`+strings.Repeat("a", maxText)+`"}`), `{"ok":true}`)
		want(t, call("speak", "hall", `{"text":"`+strings.Repeat("a", maxText+1)+`"}`), "INVALID_PARAMS")
		want(t, call("speak", "hall", `{"text":" … "}`), "INVALID_PARAMS")
	})
}

func (h *house) Link(room string) terminal.Link {
	return func(ctx context.Context, path string, request, response any) error {
		return h.Ask(ctx, room, path, request, response)
	}
}

func TestSpeakSaysOnlyWhatIsFitToSay(t *testing.T) {
	inHouse(t, func(t *testing.T, h *house, call func(string, string, string, ...string) string) {
		want(t, call("speak", "hall", `{"text":"# Dinner\n**Now** 🍲"}`), `{"ok":true}`)
		want(t, call("speak", "hall", `{"text":"🍲 https://a.example"}`), "INVALID_PARAMS")
		want(t, strings.Join(h.played, ", "), "1s Dinner, 4s Now")
	})
}

func TestAnInterruptionEndsAllThatWaits(t *testing.T) {
	inHouse(t, func(t *testing.T, h *house, call func(string, string, string, ...string) string) {
		h.interrupts = true
		var speakers sync.WaitGroup
		for range 2 {
			speakers.Go(func() { want(t, call("speak", "kitchen", `{"text":"One. Two."}`), "DEVICE_ERROR") })
		}
		speakers.Wait()
		want(t, strings.Join(h.played, ", "), "1s One.")
	})
}
