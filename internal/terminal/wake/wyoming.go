package wake

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"comstar/internal/platform/hint"
	"comstar/internal/platform/wyoming"
	"comstar/internal/protocol/terminal"
)

func (s Spotter) runServer(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	cancel(s.stream(ctx, cancel))
	return hint.Add(fmt.Errorf("reach the wake server at %s: %w", s.Config.Server, context.Cause(ctx)),
		"check that it is running")
}

func (s Spotter) stream(ctx context.Context, fail context.CancelCauseFunc) error {
	conn, err := wyoming.Dial(ctx, s.Config.Server)
	if err != nil {
		return err
	}
	var after atomic.Int64
	var reading sync.WaitGroup
	defer reading.Wait()
	defer conn.Close()
	reading.Go(func() {
		for {
			switch event, err := conn.Read(); {
			case err != nil:
				fail(err)
				return
			case event.Type == "info":
				s.State(nil)
			case event.Type == "detection":
				s.Heard(after.Load())
			}
		}
	})
	format := wyoming.Mono(terminal.HeardRate)
	err = conn.Write(
		wyoming.Event{Type: "describe"},
		wyoming.Event{Type: "detect", Data: wyoming.Data{Names: strings.Fields(s.Config.Model)}},
		wyoming.Event{Type: "audio-start", Data: format},
	)
	if err != nil {
		return err
	}
	return s.feed(ctx, conn.Close, func(index int64, pcm []byte) error {
		after.Store(index + 1)
		return conn.Write(wyoming.Event{Type: "audio-chunk", Data: format, Payload: pcm})
	})
}
