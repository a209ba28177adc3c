package bridge

import (
	"context"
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

func TestARingingTimerEndsAQuestionAndRefusesTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := openVirtual(t, Options{Audio: "virtual", Display: "off"}, "")
		var running sync.WaitGroup
		t.Cleanup(running.Wait)
		running.Go(func() { b.timers.Run(t.Context()) })
		question := terminal.Question{QuestionID: terminal.QuestionID{ID: "q"}, Text: "Tea?", LimitMs: 50000}
		if posed, _ := b.questions.Pose(t.Context(), question); posed.Fault != nil {
			t.Fatal(posed.Fault)
		}
		if _, err := b.timers.SetTimer(terminal.TimerRequest{Seconds: 1}); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		if chosen, _ := b.questions.Choice(ctx, question.QuestionID); chosen.Fault == nil || ctx.Err() != nil {
			t.Error("the question outlasted the bell")
		}
		if posed, _ := b.questions.Pose(t.Context(), question); posed.Fault == nil {
			t.Error("a question was put under the bell")
		}
	})
}
