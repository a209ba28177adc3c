package screen

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/protocol/terminal"
)

func TestACardStaysAsLongAsItIsToldOrTakesToRead(t *testing.T) {
	long := strings.Repeat("Stir well ", 60)
	for _, c := range []struct {
		card          terminal.Card
		dragAt        time.Duration
		seconds, gone int
	}{
		{terminal.Card{Text: "Tea"}, 0, 15, 15},
		{terminal.Card{Text: long}, 0, 40, 40},
		{terminal.Card{Text: long, Seconds: 5}, 0, 5, 5},
		{terminal.Card{Text: long, Seconds: 5}, 4 * time.Second, 5, 19},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := openVirtual(t)
			if seconds, err := s.ShowCard(c.card); err != nil || seconds != c.seconds {
				t.Fatalf("got %d s, %v; want %d s", seconds, err, c.seconds)
			}
			if c.dragAt > 0 {
				time.AfterFunc(c.dragAt, func() { s.Display.Drag(0, -0.1) })
			}
			time.Sleep(time.Duration(c.gone)*time.Second - time.Millisecond)
			before := s.Scene().Card
			time.Sleep(2 * time.Millisecond)
			if after := s.Scene().Card; before == nil || after != nil {
				t.Errorf("around %d s, the card is up: %v, then %v", c.gone, before != nil, after != nil)
			}
		})
	}
}
