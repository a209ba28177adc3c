package turn

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/chattest"
	"comstar/internal/hub/voice"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
)

var prompter = caller.Caller{Token: "routine:r", User: "ada", Agent: "house", Here: "kitchen"}

// prompted is a home whose turns can start, as they can while Run runs.
func prompted(t *testing.T, messages ...string) *home {
	h := newHome(t, Room{})
	h.script(t, messages...)
	h.latest, h.start = map[string]*turn{}, func(string) {}
	return h
}

func TestAPromptIsAnsweredAloudWithASpokenTurnsAccessAndNoFollowUp(t *testing.T) {
	h := prompted(t, chattest.Calls("feeder_feed", "{}", "mail_read", "{}"), chattest.Says("The cat is fed. Anything else?"))
	h.toSay = []string{"lights on"}
	if muted, err := h.Prompt(t.Context(), prompter, Room{}, "Feed the cat."); muted || err != nil {
		t.Fatal(muted, err)
	}
	same(t, h.said, "The cat is fed. Anything else?")
	if len(h.done) != 1 || len(h.toSay) != 1 || len(h.latest) != 0 {
		t.Errorf("it did %q, left %q unheard, and %d turns", h.done, h.toSay, len(h.latest))
	}
}

func TestAPromptThatFailsSaysNothingAndIsNotSafeToRepeat(t *testing.T) {
	h := prompted(t, chattest.Calls("feeder_feed", "{}"))
	_, err := h.Prompt(t.Context(), prompter, Room{}, "Feed the cat.")
	if err == nil || tool.AsFault(err, "").Code != tool.DeviceError {
		t.Errorf("it gives %v", err)
	}
	same(t, h.said)
}

func TestAnAnswerThatCannotBeSaidIsAFailure(t *testing.T) {
	h := prompted(t, chattest.Says("кухня."))
	if _, err := h.Prompt(t.Context(), prompter, Room{}, "Hello."); err == nil {
		t.Error("it counts as said")
	}
}

func TestStopEndsAPrompt(t *testing.T) {
	h := prompted(t, chattest.Calls("feeder_feed", "{}"), chattest.Says("Done."))
	h.outcome = func(context.Context) error { h.Stop("kitchen"); return nil }
	if _, err := h.Prompt(t.Context(), prompter, Room{}, "Feed the cat."); !errors.Is(err, voice.ErrInterrupted) {
		t.Errorf("it gives %v", err)
	}
	same(t, h.said)
}

func TestAPromptWaitsForAConversation(t *testing.T) {
	inHouse(t, func(t *testing.T, h *house) {
		h.wake("kitchen", request{text: "lights on"})
		synctest.Wait()
		held, err := h.awaitSilence(t.Context(), "kitchen")
		if want := 2*time.Second + hangover + sentenceFor; err != nil || time.Since(h.began) != want {
			t.Fatalf("after %v, not %v: %v", time.Since(h.began), want, err)
		}
		_, err = h.awaitSilence(t.Context(), "kitchen")
		if err == nil || tool.AsFault(err, "").Code != tool.Unavailable {
			t.Errorf("behind one that never ends, it gives %v", err)
		}
		h.release(held)
	})
}
