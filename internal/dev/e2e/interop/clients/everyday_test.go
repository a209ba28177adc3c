//go:build interop

package clients

import (
	"bytes"
	"image"
	"regexp"
	"slices"
	"testing"

	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

// A kitchen is an agent, and a person who hears the speaker, sees the screen and talks.
type kitchen struct {
	driver
	hub      *rig.Hub
	terminal *rig.Terminal
	pulse    *pulsetest.Rig
	speaker  *pulsetest.Recording
}

// Speech has limits in real time, so this runs with no other client beside it.
func TestEverydayJobs(t *testing.T) {
	h := moveIn(t, "Claude Code, everyday jobs", claudePackage, claudeVersion)
	if h == nil {
		return
	}
	k := kitchen{hub: h.Hub, pulse: pulsetest.Start(t)}
	k.terminal = h.AddTerminal("kitchen", rig.FullScreen(), rig.Env(k.pulse.Env()...), rig.Flags("--audio", "pulse"))
	k.speaker = k.pulse.Record(t)
	k.driver = h.drive(t)
	k.cards()
	k.timerAndRoutine()
	k.music()
	k.question()
	k.utterance()
}

func (k kitchen) cards() {
	k.call("show", rig.Args{"image": photoURL, "seconds": 60}, `"ok":true`)
	wait.For(k.t, "the photo", k.showsPhoto)

	// Drawn as Markdown, two spellings of one card look the same. As plain text, they would not.
	plain := k.card("Soup\nTwo leeks")
	marked := k.card("# Soup\n\n- **Two** leeks")
	if respelt := k.card("# Soup\n\n* __Two__ leeks"); !bytes.Equal(marked, respelt) || bytes.Equal(marked, plain) {
		k.t.Error("the card was not drawn as Markdown")
	}
	k.call("set_display", rig.Args{"mode": "clock"}, `"ok":true`)
}

func (k kitchen) showsPhoto() bool {
	r, g, _, _ := k.terminal.Screen().At(400, 240).RGBA()
	return r > 0xe000 && g < 0x2000
}

// card shows a text, and returns the red of the pixels above the screen's foot.
func (k kitchen) card(text string) (pixels []byte) {
	k.call("show", rig.Args{"text": text, "seconds": 60}, `"ok":true`)
	screen := k.terminal.Screen()
	for at := (image.Point{}); at.Y < 400; at.Y++ {
		for at.X = 0; at.X < 800; at.X++ {
			r, _, _, _ := screen.At(at.X, at.Y).RGBA()
			pixels = append(pixels, byte(r>>8))
		}
	}
	return pixels
}

func (k kitchen) timerAndRoutine() {
	k.call("timer_set", rig.Args{"seconds": 600, "name": "pasta"}, `"state":"running"`)
	k.call("timer_list", nil, `"name":"pasta"`, `"seconds":600`)
	k.call("timer_cancel", rig.Args{"name": "pasta"}, `"ok":true`, `"name":"pasta"`)
	k.call("timer_list", nil, `"timers":[]`)

	k.call("home_lights_get_state", rig.Args{"room": "kitchen"}, `"state":"off"`)
	page := k.call("wait_for_event", rig.Args{"timeout_ms": 0})
	k.call("timer_set", rig.Args{"seconds": 2, "name": "egg"}, `"state":"running"`)
	k.call("wait_for_event", rig.Args{"after": k.cursor(page)}, `"type":"timer_rang"`, `"detail":"egg"`)
	wait.For(k.t, "the bell", func() bool { return pulsetest.Peak(k.speaker.Latest()) > 0.01 })
	k.call("timer_cancel", nil, `"name":"egg"`, `"state":"ringing"`)
	k.awaitSilence()
	k.hub.WaitLog(`msg=routine .*outcome=ok`)
	k.call("home_lights_get_state", rig.Args{"room": "kitchen"}, `"state":"on"`)
}

func (k kitchen) music() {
	humming := func() bool { return slices.Equal(pulsetest.Pitches(k.speaker.Latest()), []int{hum}) }
	k.call("media_play", rig.Args{"url": tuneURL}, `"ok":true`, `"title":"Hum"`)
	wait.For(k.t, "the tune", humming)
	k.call("media_pause", nil, `"state":"paused"`)
	k.awaitSilence()
	k.call("media_resume", nil, `"ok":true`)
	wait.For(k.t, "the tune again", humming)
	k.call("media_status", nil, `"state":"playing"`, `"title":"Hum"`)
	k.call("media_stop", nil, `"state":"stopped"`)
	k.awaitSilence()
}

func (k kitchen) question() {
	cue := k.pulse.Record(k.t)
	k.call("play_tone", rig.Args{"tone": "ack"}, `"ok":true`)
	wait.For(k.t, "both notes of the tone", func() bool { return len(pulsetest.Pitches(cue.Samples())) >= 2 })
	tone := pulsetest.Pitches(cue.Stop())

	room := k.pulse.Record(k.t)
	k.begin("ask", rig.Args{"question": "Would you like water or coffee?", "choices": []string{"Water", "Coffee"}, "timeout_ms": 20000})
	wait.For(k.t, "the question, and then the tone", func() bool {
		notes := pulsetest.Pitches(room.Samples())
		return len(notes) > 2 && slices.Equal(notes[len(notes)-2:], tone)
	})
	k.pulse.Say(k.t, "coffee please")
	k.answer(`"outcome":"said"`, `"choice":"Coffee"`)
}

func (k kitchen) utterance() {
	k.awaitSilence()
	room := k.pulse.Record(k.t)
	page := k.call("wait_for_event", rig.Args{"timeout_ms": 0, "utterances": true})
	k.pulse.Feed(k.t, pulsetest.Speech(k.t, "rms", "okay nabu"))
	page = k.call("wait_for_event", rig.Args{"after": k.cursor(page), "utterances": true}, `"type":"wake_word"`)
	k.begin("wait_for_event", rig.Args{"after": k.cursor(page), "utterances": true})
	wait.For(k.t, "both notes of the tone", func() bool { return len(pulsetest.Pitches(room.Samples())) >= 2 })
	k.pulse.Feed(k.t, pulsetest.Speech(k.t, "rms", "set a timer for ten minutes"))
	k.answer(`"type":"utterance"`, `ten minutes"`) // pocketsphinx sometimes mishears the first words
	k.hub.WaitLog(`by=client outcome=ok`)
}

func (k kitchen) cursor(page string) string {
	match := regexp.MustCompile(`"cursor":"([^"]+)"`).FindStringSubmatch(page)
	if match == nil {
		k.t.Fatalf("no cursor in %.600s", page)
	}
	return match[1]
}

func (k kitchen) awaitSilence() {
	k.t.Helper()
	wait.For(k.t, "silence", func() bool { return pulsetest.Peak(k.speaker.Latest()) < 0.001 })
}
