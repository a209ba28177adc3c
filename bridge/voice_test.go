package bridge

import (
	"context"
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/internal/terminal/room"
)

func TestVoiceInARoomWithEcho(t *testing.T) {
	room := pulsetest.Start(t)
	room.Setenv(t)
	room.Echo(t)
	b := openVirtual(t, Options{Audio: "pulse", Display: "virtual"}, "")
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	running.Go(func() { b.listener.Run(ctx) })
	events := listenForEvents(t, b)

	own, _ := binary.Append(nil, binary.LittleEndian, pulsetest.Speech(t, "rms", "okay nabu"))
	if spoken, _ := b.speaker.Speak(ctx, terminal.Clip{Rate: pulsetest.SpeechRate, PCM: own}); spoken != (terminal.Spoken{}) {
		t.Fatalf("speak = %+v", spoken)
	}
	wait.For(t, "the wake word is ready", func() bool { return strings.Contains(string(b.Status()), `"wake_word":{"ok":true}`) })
	if b.Mic().LastWakeAgoMs != nil {
		t.Fatal("the terminal woke itself")
	}
	if heard, _ := b.listener.Listen(ctx, terminal.Listen{WaitMs: 200, MaxMs: 5000}); heard.PCM != nil || heard.Fault != nil {
		t.Fatalf("with only the cue to hear: %d bytes, %v", len(heard.PCM), heard.Fault)
	}

	b.SetAsleep(true)
	command := pulsetest.Speech(t, "rms", "okay nabu turn on the kitchen lights")
	running.Go(func() { room.Feed(t, command) }) // beside the test, which has only four seconds to answer
	wait.For(t, "it listens", func() bool { return b.screen.Scene().Listening })
	atPause := lastPause(ctx, b)
	heard, _ := b.listener.Listen(ctx, terminal.Listen{WaitMs: 2000, MaxMs: 9000, AfterWake: true})
	if seconds := float64(len(heard.PCM)) / 2 / terminal.HeardRate; seconds < 1.3 || heard.Fault != nil {
		t.Errorf("heard %.2f s of the command, %v", seconds, heard.Fault)
	}
	want := []terminal.Event{{Type: terminal.Slept}, {Type: terminal.WakeWord}, {Type: terminal.Woke}}
	if got := events.take(); !slices.Equal(got, want) || b.Mic().LastWakeAgoMs == nil || b.screen.Scene().Listening {
		t.Errorf("events = %v, want %v, with a last wake and the listening over", got, want)
	}
	cancel()
	if early := <-atPause; !slices.Equal(early, heard.PCM) {
		t.Errorf("%d bytes at the last pause, and %d at the end", len(early), len(heard.PCM))
	}
}

// lastPause follows the pauses as a hub does, and gives the speech at the last one once ctx has ended.
func lastPause(ctx context.Context, b *bridge) <-chan []byte {
	last := make(chan []byte, 1)
	go func() {
		var pcm []byte
		for ctx.Err() == nil {
			if heard, _ := b.listener.Pause(ctx, terminal.None{}); heard.PCM != nil {
				pcm = heard.PCM
			}
		}
		last <- pcm
	}()
	return last
}

func TestListeningStopsAtMute(t *testing.T) {
	t.Parallel()
	b := openVirtual(t, Options{}, "")
	order := terminal.Listen{WaitMs: 20000, MaxMs: 20000}
	first := make(chan terminal.Heard, 1)
	go func() {
		heard, _ := b.listener.Listen(t.Context(), order)
		first <- heard
	}()
	wait.For(t, "it listens", func() bool { return b.screen.Scene().Listening })
	if second, _ := b.listener.Listen(t.Context(), order); second.Fault == nil || second.Fault.Code != tool.Unavailable {
		t.Errorf("a second listener got %+v", second)
	}
	b.MuteMic(true)
	if heard := <-first; heard.Fault == nil || !strings.Contains(heard.Fault.Message, "muted") || b.screen.Scene().Listening {
		t.Errorf("after muting: %+v", heard)
	}
}

func TestAnAlertCutsSpeechShortAndKeepsItOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, began := openVirtual(t, Options{Audio: "virtual", Display: "off"}, ""), time.Now()
		time.AfterFunc(time.Second, func() {
			b.alerts.PostAlerts(func(string) []terminal.Alert { return []terminal.Alert{{Message: "Smoke"}} })
		})
		for range 2 {
			if spoken, _ := b.speaker.Speak(t.Context(), terminal.Clip{Rate: 8000, PCM: make([]byte, 5*2*8000)}); !spoken.Cut ||
				time.Since(began) > 2*time.Second {
				t.Errorf("after %v: %+v", time.Since(began), spoken)
			}
		}
	})
}

func TestWakeWordMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"{phrase: hey zorblat}":                "pronunciations",
		"{pronunciations: {zorblat: Z OR}}":    "these sounds",
		"{server: 'tcp://wake.example:10400'}": "loopback",
		"{model: hey_zorblat}":                 "okay_nabu, hey_jarvis",
		"{model: alexa, phrase: hello}":        "remove model or phrase",
		"{engine: microwakeword, phrase: hi}":  "remove engine",
		"{engine: pocketsphinx, model: alexa}": "no use for model",
		"{sensitivity: 0}":                     "above 0",
	} {
		if err := CheckConfig("bridge.yaml", []byte("wake_word: "+text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", text, err, want)
		}
	}
}

func TestNoCueNoListening(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := openVirtual(t, Options{Audio: "virtual", Display: "off"}, "")
		var playing sync.WaitGroup
		defer playing.Wait()
		for range 8 { // which leaves the speaker no room for the cue
			playing.Go(func() { _, _ = b.speaker.Speak(t.Context(), terminal.Clip{Rate: 8000, PCM: make([]byte, 800)}) })
		}
		synctest.Wait()
		if heard, _ := b.listener.Listen(t.Context(), terminal.Listen{WaitMs: 100, MaxMs: 100}); heard.Fault == nil ||
			!strings.Contains(heard.Fault.Message, "without a tone") {
			t.Errorf("listening with no cue gave %+v", heard)
		}
	})
}

func TestQuietHoursTurnSpeechDown(t *testing.T) {
	b := openVirtual(t, Options{}, "time_zone: UTC\nquiet_hours: {from: 22:00, to: 7:00, volume: 0}")
	for hour, muted := range map[int]bool{23: true, 12: false} {
		b.room.Show(func(s *room.State) { s.Clock.Set(time.Date(2030, 1, 1, hour, 0, 0, 0, time.UTC)) })
		if spoken, _ := b.speaker.Speak(t.Context(),
			terminal.Clip{Rate: 8000, PCM: make([]byte, 800)}); spoken != (terminal.Spoken{Muted: muted}) {
			t.Errorf("at %d o'clock: %+v", hour, spoken)
		}
	}
}
