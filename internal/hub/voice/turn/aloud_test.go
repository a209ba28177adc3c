package turn

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/chattest"
)

// A writer is a model that gives a piece a second. It stands in for the network, which would stop a bubble's clock.
type writer struct {
	*house
	answers [][]any // each is a stream's deltas; a string is text, and a duration a further wait
}

func (h *house) model(t *testing.T, answers ...[]any) {
	network := http.DefaultTransport
	t.Cleanup(func() { http.DefaultTransport = network })
	http.DefaultTransport, h.talk.Chat.URL = &writer{h, answers}, "http://127.0.0.1/v1"
}

func (w *writer) RoundTrip(r *http.Request) (*http.Response, error) {
	var request chattest.Request
	_ = json.NewDecoder(r.Body).Decode(&request)
	if !request.Stream { // a warm-up
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`{"choices":[{"message":{}}]}`))}, nil
	}
	body, stream := io.Pipe()
	deltas := w.answers[0]
	w.answers = w.answers[1:]
	go func() {
		err := w.write(r.Context(), stream, deltas)
		if err != nil {
			w.record("model", "cancelled")
		}
		stream.CloseWithError(err)
	}()
	return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
}

func (*writer) write(ctx context.Context, stream io.Writer, deltas []any) error {
	for _, delta := range deltas {
		wait, waits := delta.(time.Duration)
		if err := pass(ctx, max(wait, time.Second)); err != nil {
			return err
		}
		if text, isText := delta.(string); isText {
			delta = map[string]string{"content": text}
		}
		if !waits {
			_, _ = io.WriteString(stream, chattest.Delta(delta))
		}
	}
	_, err := io.WriteString(stream, chattest.Done)
	return err
}

var (
	poem  = request{text: "write me a poem"}
	feeds = json.RawMessage(chattest.Calls("feeder_feed", "{}"))
)

func TestTheFirstSentenceIsSaidWhileTheRestArrives(t *testing.T) {
	inHouse(t, func(t *testing.T, h *house) {
		h.model(t, []any{"**One** 🎉. Tw", 10 * time.Second, "o. Thr", 10 * time.Second, "ee: https://a.example/b"})
		h.wake("kitchen", poem)
		same(t, spoken(h.story()), "3.8s kitchen: One.", "14.8s kitchen: Two.", "25.8s kitchen: Three:")
	})
}

func TestAModelThatStallsIsGivenUpOn(t *testing.T) {
	for want, deltas := range map[string][]any{"16.8s": {"On", time.Hour}, "17.8s": {"One. Tw", time.Hour}} {
		inHouse(t, func(t *testing.T, h *house) {
			h.model(t, deltas)
			h.wake("kitchen", poem)
			if story := spoken(h.story()); story[len(story)-1] != want+" kitchen: "+sayLate {
				t.Errorf("got %q, want an apology at %s", story, want)
			}
		})
	}
}

func TestAnInterruptionEndsTheAnswerAndTheModel(t *testing.T) {
	for _, interrupt := range []func(*house){func(h *house) { h.cutIn <- struct{}{} }, func(h *house) { h.Stop("kitchen") }} {
		inHouse(t, func(t *testing.T, h *house) {
			h.model(t, []any{"One. Two? Three", 5 * time.Second, feeds})
			h.wake("kitchen", poem)
			time.Sleep(4 * time.Second)
			interrupt(h)
			same(t, spoken(h.story()), "3.8s kitchen: One.", "4s model: cancelled")
			if same(t, h.done); !strings.Contains(h.log.String(), "outcome=interrupted") || strings.Contains(h.log.String(), "WARN") {
				t.Error(&h.log)
			}
		})
	}
}

// The terminal has no clip to cut then, so only the hub can end the answer.
func TestAWakeWordBetweenTwoSentencesEndsTheAnswer(t *testing.T) {
	inHouse(t, func(t *testing.T, h *house) {
		h.model(t, []any{"One. Tw", 10 * time.Second, "o. Three."})
		h.wake("kitchen", poem)
		time.Sleep(8 * time.Second)
		h.wake("kitchen", request{text: "lights off"})
		same(t, spoken(h.story()), "3.8s kitchen: One.", "8s model: cancelled", "10.8s kitchen: kitchen off.")
	})
}

func TestTheRoomListensAgainOnlyAfterAQuestion(t *testing.T) {
	inHouse(t, func(t *testing.T, h *house) {
		h.model(t, []any{"About what? 🙂"}, []any{"Cats? Cats nap."})
		h.wake("kitchen", poem, request{text: "cats"}, request{text: "lights on"})
		same(t, spoken(h.story()), "3.8s kitchen: About what?", "6.8s kitchen: listens again", "10.6s kitchen: Cats?", "13.6s kitchen: Cats nap.")
	})
	inHouse(t, func(t *testing.T, h *house) {
		why := []any{"Why?"}
		h.model(t, why, why, why, why, why)
		h.wake("kitchen", poem, poem, poem, poem, poem)
		if story := strings.Join(h.story(), "\n"); strings.Count(story, "listens again") != maxFollowUps {
			t.Error(story)
		}
	})
}

func TestAClaimBeforeACallIsNotSaid(t *testing.T) {
	inHouse(t, func(t *testing.T, h *house) {
		h.model(t, []any{"One moment. I have fed it.", feeds}, []any{"It is fed."})
		h.wake("kitchen", poem)
		if same(t, spoken(h.story()), "3.8s kitchen: One moment.", "6.8s kitchen: It is fed."); len(h.done) != 1 {
			t.Errorf("ran %q", h.done)
		}
	})
}

func TestThoughtsWithNoOpeningMarkAreCutOffAndThenAwaited(t *testing.T) {
	inHouse(t, func(t *testing.T, h *house) {
		thinks := []any{"Hm. So. Well</th", "ink>Yes."}
		h.model(t, thinks, thinks, []any{"No. Never."})
		for range 3 {
			h.wake("kitchen", poem)
			time.Sleep(time.Minute)
		}
		same(t, spoken(h.story()), "3.8s kitchen: Hm.", "4.8s kitchen: Yes.", "1m4.8s kitchen: Yes.", "2m3.8s kitchen: No.", "2m6.8s kitchen: Never.")
	})
}

func TestALongAnswerEndsAtASentence(t *testing.T) {
	h, sentence := newHome(t, Room{}), "It is "+strings.Repeat("x", 93)+". "
	h.script(t, chattest.Says(strings.Repeat(sentence, 21)))
	h.turn(poem.text)
	same(t, h.said, strings.TrimSpace(strings.Repeat(sentence, 20)))
	inHouse(t, func(t *testing.T, h *house) {
		h.model(t, []any{strings.Repeat(sentence, 22), time.Hour})
		h.wake("kitchen", poem)
		if story := spoken(h.story()); len(story) != 21 || !slices.Contains(story, "3.8s model: cancelled") {
			t.Errorf("a model that goes on for ever led to %q", story)
		}
	})
}

func TestAServerThatRefusesToStreamIsAskedWithout(t *testing.T) {
	h := newHome(t, Room{})
	server := h.judged(t, func(_ context.Context, r chattest.Request) string {
		if r.Stream {
			return `{"error":{"code":"unsupported_value"}}`
		}
		return ""
	}, chattest.Says("One."), chattest.Says("Two."))
	h.turn("first", "second")
	if same(t, h.said, "One.", "Two."); len(server.Refusals()) != 2 || server.Requests()[1].Effort != "none" {
		t.Errorf("%d refusals, and then %s", len(server.Refusals()), server.Requests()[1].Body)
	}
}
