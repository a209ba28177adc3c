package bridge

import (
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/protocol/terminal"
)

func TestTheRoomSeesThatItsLevelIsMeasured(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := openVirtual(t, Options{}, "screen: {width: 240, height: 240}")
		measure := func() terminal.MicLevel {
			level, _ := b.listener.Level(t.Context(), terminal.None{})
			return level
		}
		if first, second := measure(), measure(); !first.Began || second != (terminal.MicLevel{Decibels: terminal.Silence}) {
			t.Errorf("the levels are %+v and %+v", first, second)
		}
		if heard, _ := b.listener.Listen(t.Context(), terminal.Listen{AfterWake: true}); heard.Fault == nil || !b.screen.Scene().Listening {
			t.Errorf("the badge must be up, and pass for no wake word: %+v", heard)
		}
		time.Sleep(3 * time.Second)
		if b.screen.Scene().Listening {
			t.Error("the badge stays up")
		}

		measure()
		time.AfterFunc(terminal.LevelTime/2, func() { b.MuteMic(true) })
		if level := measure(); level.Fault == nil || b.screen.Scene().Listening {
			t.Errorf("muted halfway, it gives %+v", level)
		}
		b.MuteMic(false)
		b.SetAsleep(true)
		if level := measure(); level.Fault == nil {
			t.Errorf("asleep, it gives %+v", level)
		}
	})
}
