package turn

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"comstar/internal/dev/tworooms"
)

func TestTranscribingBeginsAtThePause(t *testing.T) {
	inHouse(t, func(t *testing.T, h *house) {
		h.wake("kitchen", request{text: "Nabu, lights [BLANK_AUDIO] on."})
		same(t, slices.Sorted(slices.Values(h.story())), "2.8s kitchen: kitchen on.", "2.8s kitchen: shows lights on.")
	})
	inHouse(t, func(t *testing.T, h *house) {
		h.released = true
		h.wake("kitchen", request{text: "lights on"})
		same(t, h.story(), "3.3s kitchen: kitchen on.")
	})
}

func TestTheRoomThatHeardBestAnswersOnce(t *testing.T) {
	one := tworooms.Voices(t, "turn on the porch lights", "turn off the porch lights")
	const right, misheard = "turn on the porch lights", "turn off the porch lights"
	for name, c := range map[string]struct {
		hall, kitchen request
		late          time.Duration // the kitchen's wake word
		want          string
	}{
		"the far room mishears": {request{text: misheard, sound: one.Far}, request{text: right, sound: one.Near}, 0, "2.8s kitchen"},
		"the near room is slower": {
			request{text: right, sound: one.Far}, request{text: right, sound: one.Near}, 400 * time.Millisecond, "3.2s kitchen",
		},
		"a television holds the near room open": {
			request{text: right, sound: one.Far}, request{text: right + " and now", sound: one.Near, lasts: 9 * time.Second}, 0, "3.4s hall",
		},
		"the near room's link stalls": {
			request{text: right, sound: one.Far}, request{text: right, sound: one.Near, lasts: time.Millisecond}, 3 * time.Second, "2.8s hall",
		},
		"the near room hears no word": {request{text: right, sound: one.Far}, request{text: "(music)", sound: one.Near}, 0, "2.8s hall"},
		"only the words agree":        {request{text: right}, request{text: "Turn on the porch lights."}, time.Millisecond, "2.801s hall"},
	} {
		t.Run(name, func(t *testing.T) {
			inHouse(t, func(t *testing.T, h *house) {
				h.wake("hall", c.hall)
				time.Sleep(c.late)
				h.wake("kitchen", c.kitchen)
				same(t, spoken(h.story()), c.want+": porch on.")
				if len(h.done) != 1 || strings.Count(h.log.String(), "outcome=other_room") != 1 {
					t.Errorf("ran %q, and logged:\n%s", h.done, &h.log)
				}
			})
		})
	}
	t.Run("two people are both served", func(t *testing.T) {
		inHouse(t, func(t *testing.T, h *house) {
			h.wake("hall", request{text: right, sound: one.Near})
			h.wake("kitchen", request{text: misheard, sound: one.Other, lasts: 3 * time.Second})
			same(t, spoken(h.story()), "3.4s hall: porch on.", "3.8s kitchen: porch off.")
		})
	})
}

func TestTheSameWordsSaidLaterAreANewRequest(t *testing.T) {
	inHouse(t, func(t *testing.T, h *house) {
		h.wake("hall", request{text: "lights on"})
		time.Sleep(3 * time.Second)
		h.wake("kitchen", request{text: "lights on"})
		same(t, spoken(h.story()), "2.8s hall: hall on.", "5.8s kitchen: kitchen on.")
	})
}

func TestHoweverRoomsAreTimedEachRequestIsAnsweredOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			var c contest
			var asked [3]bool
			var answered [3]atomic.Int32
			delay := func() time.Duration {
				return time.Duration(rapid.IntRange(0, 10).Draw(t, "delay")) * 150 * time.Millisecond
			}
			for room := range rapid.IntRange(1, 6).Draw(t, "rooms") {
				begins, lasts, takes, which := delay(), 2*time.Second+delay(), delay(), rapid.IntRange(0, 2).Draw(t, "request")
				asked[which] = true
				go func() {
					time.Sleep(begins)
					e := c.enter(fmt.Sprint(room))
					defer e.leave()
					time.Sleep(lasts)
					e.heard([]byte{0})
					time.Sleep(takes)
					if e.wins(context.Background(), []string{fmt.Sprint(which)}) {
						answered[which].Add(1)
					}
				}()
			}
			time.Sleep(time.Minute)
			for which := range asked {
				if count := answered[which].Load(); count > 1 || (count == 1) != asked[which] {
					t.Fatalf("request %d was answered %d times", which, count)
				}
			}
			c.mu.Lock()
			defer c.mu.Unlock()
			if len(c.entries) > 0 {
				t.Fatalf("%d entries are left", len(c.entries))
			}
		})
	})
}

func TestAWakeWordEndsAnAnswerAndBeginsARequest(t *testing.T) {
	inHouse(t, func(t *testing.T, h *house) {
		h.wake("kitchen", request{text: "lights on"})
		h.Woken("kitchen") // while it listens, which changes nothing
		time.Sleep(3 * time.Second)
		h.wake("kitchen", request{text: "lights off"})
		same(t, spoken(h.story()), "2.8s kitchen: kitchen on.", "5.8s kitchen: kitchen off.")
	})
}

func TestAnInterruptionLetsACallFinishFirst(t *testing.T) {
	inHouse(t, func(t *testing.T, h *house) {
		h.outcome = func(ctx context.Context) error {
			h.record("lights", fmt.Sprint(pass(ctx, 5*time.Second)))
			return nil
		}
		h.wake("kitchen", request{text: "lights on"})
		time.Sleep(3 * time.Second)
		h.wake("kitchen", request{text: "lights off"})
		same(t, spoken(h.story()), "7.8s lights: <nil>", "12.8s lights: <nil>", "12.8s kitchen: kitchen off.")
	})
}

type setUp bool

func (setUp) Language() string { return "en" }
func (s setUp) SetUp() bool    { return bool(s) }

func TestARoomWithNoAgentHasAGuestsTurns(t *testing.T) {
	for _, c := range []struct{ setUp, followed, answers bool }{{true, false, true}, {false, false, false}, {true, true, false}} {
		h := newHome(t, Room{})
		server := h.script(t)
		h.talk.Rooms, h.talk.Engines, h.faces = nil, setUp(c.setUp), resident
		h.Followed = func(string) bool { return c.followed }
		h.turn("lights on", "write me a poem")
		if !c.answers {
			same(t, h.said)
			continue
		}
		same(t, h.said, "kitchen on.", sayNotUnderstood)
		same(t, h.done, `guest set_state@ {"room":"kitchen","state":"on"}`)
		if len(server.Requests()) > 0 {
			t.Error("the model was asked")
		}
	}
}

func TestAStopWordDoesNotEndARequestThatIsBeingSaid(t *testing.T) {
	inHouse(t, func(t *testing.T, h *house) {
		h.wake("kitchen", request{text: "lights off"})
		time.Sleep(time.Second)
		h.Stop("kitchen")
		same(t, spoken(h.story()), "2.8s kitchen: kitchen off.")
	})
}
