package display

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func countdown(name string, seconds time.Duration) Timer {
	return Timer{Name: name, Length: max(seconds*time.Second, 10*time.Minute), Ends: time.Now().Add(seconds * time.Second)}
}

func wakeUp() Timer { return Timer{Due: time.Date(2000, 1, 1, 7, 30, 0, 0, time.UTC)} }

func TestTheScreenCountsDownByItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, scene := openVirtual(t, Config{Width: 480, Height: 320}), ordinary(Clock)
		scene.Timers = TimersOf(countdown("eggs", 2), countdown("roast", 3601), wakeUp())
		show(t, s, scene)
		for _, want := range [][]string{{"0:02", "1:00:01", "07:30"}, {"0:01", "1:00:00"}, {"0:00", "59:59"}, {"0:00", "59:58"}} {
			s.mu.Lock()
			for _, text := range want {
				if !slices.ContainsFunc(s.picture.layout.marks, func(m mark) bool { return m.text == text }) {
					t.Errorf("the screen lacks %s", text)
				}
			}
			s.mu.Unlock()
			pass(time.Second)
		}
	})
}
