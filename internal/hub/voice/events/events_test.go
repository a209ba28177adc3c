package events

import (
	"context"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

func poll(t rapid.TB, l *Log, cursor string, rooms ...string) Page {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	page, err := l.Wait(ctx, rooms, cursor)
	if err != nil {
		t.Fatal(err)
	}
	return page
}

func TestACursorMissesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := New()
		cursor, added, seen := poll(t, l, "", "a", "b").Cursor, 0, 0
		for range 4 {
			for _, room := range []string{"a", "other", "b"} {
				for range rapid.IntRange(0, kept).Draw(t, "events") {
					if l.Add(room, "button", strconv.Itoa(added)); room != "other" {
						added++
					}
				}
			}
			for page := poll(t, l, cursor, "a", "b"); len(page.Events) > 0; page = poll(t, l, cursor, "a", "b") {
				for _, event := range page.Events {
					if page.Missed || event.Detail != strconv.Itoa(seen) {
						t.Fatalf("event %d is %+v, missed %v", seen, event, page.Missed)
					}
					seen++
				}
				cursor = page.Cursor
			}
		}
		if seen != added {
			t.Fatalf("saw %d of %d", seen, added)
		}
	})
}

func TestALossIsTold(t *testing.T) {
	l := New()
	cursor := poll(t, l, "", "a").Cursor
	for range kept + 1 {
		l.Add("a", "button", "")
	}
	if page := poll(t, l, cursor, "a"); !page.Missed || len(page.Events) != kept || poll(t, l, page.Cursor, "a").Missed {
		t.Errorf("after an overflow: missed %v with %d events", page.Missed, len(page.Events))
	}
	if !poll(t, New(), cursor, "a").Missed {
		t.Error("a cursor from before a restart missed nothing")
	}
	if _, err := l.Wait(t.Context(), nil, "yesterday"); err == nil {
		t.Error("a made-up cursor was taken")
	}
}

func TestWaitEndsWithItsOwnRoomsEvent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, answer := New(), make(chan Page)
		go func() { page, _ := l.Wait(t.Context(), []string{"a"}, ""); answer <- page }()
		for _, room := range []string{"other", "a"} {
			synctest.Wait()
			l.Add(room, "sleep", "")
		}
		if page := <-answer; len(page.Events) != 1 || page.Events[0].Room != "a" {
			t.Errorf("got %+v", page)
		}
	})
}

// Add records an event as of now.
func (l *Log) Add(room, kind, detail string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.add(Event{Type: kind, Room: room, Detail: detail})
}

func TestARoomIsFollowedForAMinuteAfterAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := New()
		poll(t, l, "", "a")
		time.Sleep(time.Minute - 1)
		if !l.Followed("a") || l.Followed("b") {
			t.Error("the wrong room is followed")
		}
		time.Sleep(time.Nanosecond)
		if l.Followed("a") {
			t.Error("it is still followed")
		}
	})
}
