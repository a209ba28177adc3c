package wake

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"comstar/internal/platform/hint"
	"comstar/internal/platform/wyoming"
	"comstar/internal/protocol/terminal"
)

func (s Spotter) runServer(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	cancel(s.stream(ctx, cancel))
	cause := context.Cause(ctx)
	if _, advice := hint.Split(cause); advice != "" {
		return cause
	}
	return hint.Add(fmt.Errorf("reach the wake server at %s: %w", s.Config.Server, cause), "check that it is running")
}

// meet asks the server what it has, before it is asked for a model that may end its connection.
func (s Spotter) meet(conn *wyoming.Conn, fail context.CancelCauseFunc) error {
	silent := time.AfterFunc(stuckAfter, func() { fail(fmt.Errorf("it did not say what it has in %s", stuckAfter)) })
	defer silent.Stop()
	info, err := conn.Describe()
	if err != nil {
		return err
	}
	return s.Config.checkModels(info.Wake)
}

// checkModels reads a server's info. For a model that it lacks, openWakeWord 2 silently listens for "okay nabu".
func (c Config) checkModels(programs wyoming.Programs) error {
	if len(programs) == 0 {
		return hint.Add(fmt.Errorf("the Wyoming server at %s spots no wake words", c.Server), "check the port in wake_word.server")
	}
	has := programs.Names()
	for _, wanted := range strings.Fields(c.Model) {
		if len(has) > 0 && !slices.ContainsFunc(has, func(name string) bool { return sameModel(name, wanted) }) {
			return hint.Add(fmt.Errorf("the wake server at %s has no model %q", c.Server, wanted),
				"set wake_word.model to one of %s", wyoming.Some(has))
		}
	}
	return nil
}

// sameModel allows for openWakeWord 1, which lists hey_jarvis_v0.1 and takes hey_jarvis for it, in any case.
func sameModel(listed, wanted string) bool {
	version, alike := strings.CutPrefix(strings.ToLower(listed), strings.ToLower(wanted)+"_v")
	return listed == wanted || (alike && strings.Trim(version, "0123456789.") == "")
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
	if err := s.meet(conn, fail); err != nil {
		return err
	}
	s.State(nil)
	reading.Go(func() {
		for {
			switch event, err := conn.Read(); {
			case err != nil:
				fail(err)
				return
			case event.Type == "detection":
				s.Heard(after.Load())
			}
		}
	})
	format := wyoming.Mono(terminal.HeardRate)
	err = conn.Write(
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
