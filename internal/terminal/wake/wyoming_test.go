package wake

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"

	"comstar/audio"
	"comstar/internal/dev/wait"
	"comstar/internal/platform/wyoming"
)

// firstState is a spotter's, with a server that has these programs and detects a word at once, whichever is asked for.
func firstState(t *testing.T, model string, programs wyoming.Programs) (state error, heard bool) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), wait.Patience)
	var serving sync.WaitGroup
	defer serving.Wait()
	defer listener.Close()
	defer cancel()
	serving.Go(func() {
		if stream, err := listener.Accept(); err == nil {
			conn := wyoming.NewConn(ctx, stream)
			_ = conn.Write(wyoming.Event{Type: "info", Data: wyoming.Data{Wake: programs}}, wyoming.Event{Type: "detection"})
		}
	})
	Spotter{
		Config: Config{Server: listener.Addr().String(), Model: model},
		Read:   func(ctx context.Context) (audio.Frame, error) { <-ctx.Done(); return audio.Frame{}, ctx.Err() },
		Heard:  func(int64) { heard = true; cancel() },
		State: func(err error) {
			state = err
			if err != nil {
				cancel()
			}
		},
	}.Run(ctx)
	return state, heard
}

func TestNoOtherWordStandsInForAMissingModel(t *testing.T) {
	has := wyoming.Programs{{Name: "openwakeword", Models: []wyoming.Model{{Name: "okay_nabu"}, {Name: "hey_jarvis_v0.1"}}}}
	for model, works := range map[string]bool{
		"": true, "okay_nabu": true, "hey_jarvis": true, "hey_jarvis_v0.1": true,
		"hey_comstar": false, "Okay_Nabu": false, "hey": false, "okay_nabu alexa": false,
	} {
		state, heard := firstState(t, model, has)
		if heard != works || works == strings.Contains(fmt.Sprint(state), `set wake_word.model to one of "okay_nabu", "hey_jarvis_v0.1"`) {
			t.Errorf("%q: heard is %v, and the state %v", model, heard, state)
		}
	}
	if state, heard := firstState(t, "", nil); heard || !strings.Contains(fmt.Sprint(state), "spots no wake words") {
		t.Errorf("with a server of another kind, heard is %v, and the state %v", heard, state)
	}
}
