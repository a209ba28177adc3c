package display

import (
	"image"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/must"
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

func TestTimersAndTitlesStayOnTheScreen(t *testing.T) {
	for _, size := range []image.Point{{240, 240}, {480, 800}} {
		s, scene := openVirtual(t, Config{Width: size.X, Height: size.Y}), ordinary(Clock)
		long := countdown(strings.Repeat("W", 40), 7*24*3600)
		long.Note = "May ring late, after a power cut"
		scene.Playing, scene.Timers = strings.Repeat("Wide words ", 100), TimersOf(long, long, long, long)
		show(t, s, scene)
		s.mu.Lock()
		for _, m := range s.picture.layout.marks {
			if !m.box.In(image.Rectangle{Max: size}) {
				t.Errorf("%q is at %v on a screen of %v", m.text, m.box, size)
			}
		}
		s.mu.Unlock()
	}
}

func TestAMutedTerminalDoesNotAskForStop(t *testing.T) {
	s, scene := openVirtual(t, Config{Width: 480, Height: 320}), ordinary(TimerMode)
	scene.Timers = TimersOf(Timer{Ringing: true})
	for _, scene.MicMuted = range []bool{false, true} {
		show(t, s, scene)
		s.mu.Lock()
		if slices.ContainsFunc(s.picture.layout.marks, func(m mark) bool { return strings.Contains(m.text, "stop") }) == scene.MicMuted {
			t.Errorf("muted is %v, and the advice does not fit", scene.MicMuted)
		}
		s.mu.Unlock()
	}
}

// BenchmarkCountdown is what each second of a timer costs.
func BenchmarkCountdown(b *testing.B) {
	for _, mode := range []Mode{Clock, CardMode} {
		b.Run(string(mode), func(b *testing.B) {
			now, scene := time.Now(), ordinary(mode)
			p, err := newPicture(image.Pt(800, 480), now)
			must.Succeed(b, err)
			scene.Playing, scene.Timers = "Radio Three", TimersOf(countdown("pasta", 7*24*3600))
			scene.Card = &Card{Title: "Pasta", Text: strings.Repeat("- Salt the water well.\n", 20), Image: swatch(640, 480)}
			for b.Loop() {
				now = now.Add(time.Second)
				p.update(scene, now)
			}
		})
	}
}
