package bridge

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/room"
)

func TestPeopleEndATimerAndNothingElse(t *testing.T) {
	for name, end := range map[string]func(*bridge){
		"stop":             func(b *bridge) { b.listener.Stop() },
		"the sleep button": func(b *bridge) { b.panel.Press(t.Context(), "sleep") },
	} {
		synctest.Test(t, func(t *testing.T) {
			b := openVirtual(t, Options{Audio: "virtual", Display: "off"}, "")
			var running sync.WaitGroup
			t.Cleanup(running.Wait)
			running.Go(func() { b.timers.Run(t.Context()) })
			music, leave := b.room.Playback.Join(t.Context(), room.Stopped)
			defer leave()
			if _, err := b.timers.SetTimer(terminal.TimerRequest{Seconds: 1}); err != nil {
				t.Fatal(err)
			}
			time.Sleep(2 * time.Second)
			end(b)
			synctest.Wait()
			if state := b.timers.ListTimers()[0].State; state != terminal.StateStopped || music.Err() != nil || b.room.Asleep() {
				t.Errorf("%s: the timer is %s, the music's end is %v, and asleep is %v", name, state, music.Err(), b.room.Asleep())
			}
			if b.listener.Stop(); music.Err() == nil {
				t.Errorf(`%s: a later "stop" left the music on`, name)
			}
		})
	}
}
