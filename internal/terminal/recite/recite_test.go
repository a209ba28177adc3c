package recite

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"comstar/internal/dev/digitstest"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/room"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestACodeIsSpokenTenTimesAndOnlyWhenItHelps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var spoken atomic.Int32
		var screen atomic.Bool
		r := &Reciter{Room: &room.Room{}, Needed: func() bool { return !screen.Load() }}
		r.Room.Update(func(state *room.State) {
			state.Zone = time.UTC
			state.Quiet.SetSpan(3*60, 7*60)
		})
		r.Speak = func(context.Context, terminal.Clip) (terminal.Spoken, error) {
			spoken.Add(1)
			return terminal.Spoken{}, nil
		}
		r.Room.Update(func(s *room.State) { s.Clock.Set(time.Now()) }) // midnight
		go r.Run(t.Context())
		expect := func(what string, link room.Link, length time.Duration, want int32) {
			r.Room.Update(func(s *room.State) { s.Link = link })
			time.Sleep(length)
			if got := spoken.Swap(0); got != want {
				t.Errorf("%s: spoken %d times, want %d", what, got, want)
			}
		}
		offered := room.Link{Code: "482-915-307", HubFound: true}
		expect("paired", room.Link{Paired: true}, time.Hour, 0)
		expect("with no hub", room.Link{Code: offered.Code}, time.Hour, 0)
		screen.Store(true)
		expect("with a screen", offered, time.Hour+time.Minute, 0)
		screen.Store(false)
		expect("in quiet hours", offered, 3*time.Hour+58*time.Minute, 0)
		expect("the first minute after them", offered, 2*time.Minute, 2)
		expect("the next half hour", offered, 30*time.Minute, recitals-2)
		expect("when the hub goes", room.Link{Code: offered.Code}, time.Hour, 0)
		expect("and returns", offered, 48*time.Hour, 0)
	})
}

func TestARecogniserHearsEachDigit(t *testing.T) {
	for code, want := range map[string]string{"012-345-678": "012345678012345678", "989-900-119": "989900119989900119"} {
		if got := digitstest.Hear(t, clip(code).PCM); got != want {
			t.Errorf("%s sounds like %s", code, got)
		}
	}
}
