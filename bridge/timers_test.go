package bridge

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/room"
)

func TestStopEndsATimerBeforeTheMusic(t *testing.T) {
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
		b.listener.Stop()
		synctest.Wait()
		if state := b.timers.ListTimers()[0].State; state != terminal.StateStopped || music.Err() != nil {
			t.Errorf("the timer is %s, and the music's end is %v", state, music.Err())
		}
		if b.listener.Stop(); music.Err() == nil {
			t.Error(`a second "stop" left the music on`)
		}
	})
}
