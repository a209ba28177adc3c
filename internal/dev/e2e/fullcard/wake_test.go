package fullcard_test

import (
	"context"
	"testing"

	"comstar/audio"
	"comstar/internal/terminal/wake"
)

func TestTheWakeWordStartsOnAFullCard(t *testing.T) {
	t.Parallel()
	c := newCard(t)
	if c == nil {
		return
	}
	c.Fill()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	wake.Spotter{
		Config: wake.Config{Phrase: "hey comstar"},
		Dir:    c.Dir,
		Read:   func(ctx context.Context) (audio.Frame, error) { return audio.Frame{}, ctx.Err() },
		Heard:  func(int64) {},
		State: func(err error) {
			if err != nil {
				t.Error(err)
			}
			stop()
		},
	}.Run(ctx)
}
