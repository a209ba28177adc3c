package events

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestAnUtteranceGoesToOneTakerOrToNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, hall := New(), []string{"hall"}
		now, cancel := context.WithCancel(t.Context())
		cancel()
		start, _ := l.Wait(now, hall, "")
		expect := func(taker, want string) {
			t.Helper()
			page, _ := l.Take(now, hall, start.Cursor, taker)
			var got string
			for _, event := range page.Events {
				got += event.Detail
			}
			if got != want || page.Missed {
				t.Errorf("%q reads %+v, want %q", taker, page, want)
			}
		}
		offer := func(text string) <-chan bool {
			taken := make(chan bool, 1)
			go func() { taken <- l.Offer(t.Context(), "hall", text) }()
			synctest.Wait()
			return taken
		}

		taken := offer("before anyone asked")
		expect("first", "")
		if <-taken {
			t.Error("it was taken")
		}

		taken = offer("hello")
		expect("", "")
		expect("first", "hello")
		expect("second", "")
		if !<-taken {
			t.Error("it was not taken")
		}
		expect("first", "hello")

		if <-offer("too late") {
			t.Error("nobody was waiting")
		}
		expect("first", "hello")
		time.Sleep(wordsKept)
		if l.Attended("hall") {
			t.Error("the room is still attended")
		}
		expect("first", "")
	})
}
