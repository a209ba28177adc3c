package bridge

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"comstar/display"
	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/room"
)

func sentence(text string, seconds int) terminal.Clip {
	return terminal.Clip{Rate: 8000, PCM: make([]byte, seconds*2*8000), Text: text}
}

func TestPeopleInterruptSpeech(t *testing.T) {
	for _, event := range []terminal.Event{
		{Type: terminal.WakeWord}, {Type: terminal.StopWord}, {Type: terminal.Button, Detail: terminal.TalkButton},
	} {
		synctest.Test(t, func(t *testing.T) {
			b, began := openVirtual(t, Options{Audio: "virtual", Display: "off"}, ""), time.Now()
			events := listenForEvents(t, b)
			time.AfterFunc(time.Second, func() {
				if event.Type == terminal.StopWord {
					b.listener.Stop()
				} else {
					b.listener.Start(t.Context(), event, 0)
				}
			})
			spoken, _ := b.speaker.Speak(t.Context(), sentence("", 5))
			if took := time.Since(began); spoken != (terminal.Spoken{Interrupted: true}) || took > 1200*time.Millisecond {
				t.Errorf("%v: %+v after %v", event, spoken, took)
			}
			if spoken, _ := b.speaker.Speak(t.Context(), sentence("", 1)); spoken != (terminal.Spoken{}) {
				t.Errorf("%v: the next sentence: %+v", event, spoken)
			}
			if got := events.take(); !slices.Equal(got, []terminal.Event{event}) {
				t.Errorf("the hub was told %v, want %v", got, event)
			}
		})
	}
}

func TestTheWakeWordInterruptsSpeechAndDucksMusic(t *testing.T) {
	rig := pulsetest.Start(t)
	rig.Setenv(t)
	b := openVirtual(t, Options{Audio: "pulse", Display: "virtual"}, "")
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { b.listener.Run(t.Context()) })
	b.room.Update(func(s *room.State) { s.Link.Online = true })
	wait.For(t, "the screen names the wake word", func() bool { return b.screen.Scene().WakeWord == "okay nabu" })

	word := pulsetest.Speech(t, "rms", "okay nabu")
	running.Go(func() { rig.Feed(t, append(make([]int16, pulsetest.SpeechRate), word...)) })
	hum := terminal.Clip{Rate: 8000, PCM: slices.Repeat([]byte{0, 8, 0, 8, 0, 0xf8, 0, 0xf8}, 20*2000)}
	if spoken, _ := b.speaker.Speak(t.Context(), hum); !spoken.Interrupted {
		t.Fatalf("speak = %+v", spoken)
	}

	music, err := b.audio.OpenStream()
	if err != nil {
		t.Fatal(err)
	}
	defer music.Close()
	running.Go(func() {
		_ = music.Write(t.Context(), slices.Repeat([]int16{0, 16000, 16000, 16000, 0, -16000, -16000, -16000}, 120_000))
	})
	running.Go(func() {
		_, _ = b.listener.Listen(t.Context(), terminal.Listen{WaitMs: 20000, MaxMs: 20000, AfterWake: true})
	})
	recording := rig.Record(t)
	peak := func() float64 { // of the last 200 ms
		return pulsetest.Peak(recording.Last(time.Second / 5))
	}
	wait.For(t, "the cue is long over", func() bool { return music.Position() > 1500*time.Millisecond })
	low := peak()
	if low == 0 {
		t.Fatal("the music is silent")
	}
	b.SetAsleep(true)
	wait.For(t, "the music is back after the listening", func() bool { return peak() > 6*low })
}

func TestStopWithinARequestStopsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := openVirtual(t, Options{Audio: "virtual", Display: "off"}, "")
		music, leave := b.room.Playback.Join(t.Context(), room.Stopped)
		defer leave()
		b.listener.Start(t.Context(), terminal.Event{Type: terminal.WakeWord}, 0)
		b.listener.Stop()
		if music.Err() != nil {
			t.Error(`"stop the dishwasher" would end the music`)
		}
	})
}

func TestAskingForAPauseOpensNoMicrophone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := openVirtual(t, Options{Audio: "virtual", Display: "off"}, "")
		if heard, err := b.listener.Pause(t.Context(), terminal.None{}); heard.PCM != nil || err != nil || b.audio.NextFrame() != 0 {
			t.Errorf("%d bytes, %v, and %d frames taken", len(heard.PCM), err, b.audio.NextFrame())
		}
	})
}

func TestCaptionsComeAndGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := openVirtual(t, Options{Audio: "virtual", Display: "off"}, "")
		hear := func() { _, _ = b.screen.Caption(t.Context(), terminal.Caption{Heard: "hello"}) }
		expect := func(when, heard, said string, mode display.Mode) {
			t.Helper()
			synctest.Wait()
			if s := b.screen.Scene(); s.Heard != heard || s.Said != said || s.Mode != mode {
				t.Errorf("%s: %q and %q on the %s", when, s.Heard, s.Said, s.Mode)
			}
		}
		hear()
		expect("heard", "hello", "", display.Avatar)
		_, _ = b.speaker.Speak(t.Context(), sentence("Good day.", 2))
		time.Sleep(7 * time.Second)
		expect("answered", "hello", "Good day.", display.Avatar)
		time.Sleep(time.Second)
		expect("later", "", "", display.Clock)
		hear()
		b.MuteMic(true)
		expect("muted", "", "", display.Clock)
		hear()
		expect("heard late", "", "", display.Clock)

		b = openVirtual(t, Options{Audio: "virtual", Display: "off"}, "screen: {captions: false}")
		hear()
		expect("turned off", "", "", display.Clock)
	})
}
