package wake

import (
	"context"
	"io"
	"net"
	"slices"
	"strings"
	"testing"

	"comstar/audio"
	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/wait"
	"comstar/internal/platform/wyoming"
)

// frames reads sound, and then io.EOF.
func frames(sound []int16) func(context.Context) (audio.Frame, error) {
	var index int64
	return func(context.Context) (audio.Frame, error) {
		if len(sound) == 0 {
			return audio.Frame{}, io.EOF
		}
		frame := audio.Frame{Index: index}
		sound, index = sound[copy(frame.Samples[:], sound):], index+1
		return frame, nil
	}
}

// spot returns where pocketsphinx finds the wake word to end.
func spot(t *testing.T, config Config, sound []int16) (ends []int64) {
	t.Helper()
	s := Spotter{Config: config, Dir: t.TempDir(), Read: frames(sound), State: func(error) {},
		Heard: func(after int64) { ends = append(ends, after) }}
	if err := s.runSphinx(t.Context()); !strings.HasSuffix(err.Error(), program+" exited") {
		t.Fatalf("%v; `make test` installs pocketsphinx", err)
	}
	return ends
}

func TestAnyPhrase(t *testing.T) {
	t.Parallel()
	sound := slices.Concat(pulsetest.Speech(t, "rms", "hello computer"), make([]int16, pulsetest.SpeechRate))
	if ends := spot(t, Config{Phrase: "Hello, computer!"}, sound); len(ends) != 1 {
		t.Errorf("its own phrase was found at %v", ends)
	}
	if ends := spot(t, Config{Phrase: "good morning sunshine"}, sound); len(ends) != 0 {
		t.Errorf("another phrase was found at %v", ends)
	}
}

func TestAWyomingServerIsDialledAgain(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), wait.Patience)
	defer cancel()
	context.AfterFunc(ctx, func() { listener.Close() })
	served := make(chan struct{})
	go func() {
		defer close(served)
		for hangUp := true; ; hangUp = false {
			stream, err := listener.Accept()
			if err != nil {
				return
			}
			conn := wyoming.NewConn(ctx, stream)
			for event, err := conn.Read(); err == nil && !hangUp; event, err = conn.Read() {
				if event.Type == "describe" {
					_ = conn.Write(wyoming.Event{Type: "info", Data: wyoming.Data{Wake: wyoming.Programs{{Name: "lists no models"}}}})
				}
				if slices.Equal(event.Data.Names, []string{"okay_nabu"}) {
					_ = conn.Write(wyoming.Event{Type: "detection"})
				}
			}
			conn.Close()
		}
	}()
	var heard bool
	Spotter{
		Config: Config{Server: listener.Addr().String(), Model: "okay_nabu"}, State: func(error) {},
		Read:  func(ctx context.Context) (audio.Frame, error) { <-ctx.Done(); return audio.Frame{}, ctx.Err() },
		Heard: func(int64) { heard = true; cancel() },
	}.Run(ctx)
	if <-served; !heard {
		t.Error("the detection never arrived")
	}
}
