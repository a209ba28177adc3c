//go:build voicebench

package voicebench

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/acoustic"
	"comstar/internal/dev/corpus"
	"comstar/internal/dev/must"
	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

// A house is a hub with lights and no chat model, and a terminal whose microphone hears its speaker through PulseAudio.
type house struct {
	pulse    *pulsetest.Rig
	hub      *rig.Hub
	terminal *rig.Terminal
}

func startHouse(t *testing.T, wakeWord string, programs []rig.Option, prepare func(*rig.Hub)) house {
	dir := rig.Files(t, map[string]string{
		"agent.yaml": `overlay: overlay
mcp: {services: [{builtin: home.lights, guest_allowed: true, backend: {type: simulated, rooms: [kitchen, living room]}}]}
voice: {rooms: {kitchen: {agent: house}}}`,
		"overlay/agent_providers/house.yaml": "id: house\nmcp_providers: [home.lights, client.terminal]",
		"bridge.yaml":                        "wake_word: {" + wakeWord + "}",
	})
	h := house{pulse: pulsetest.Start(t)}
	h.pulse.Echo(t)
	h.hub = rig.StartHub(t, append(programs, rig.Flags("--config", filepath.Join(dir, "agent.yaml")))...)
	if prepare != nil {
		prepare(h.hub)
	}
	h.terminal = h.hub.AddTerminal("kitchen", append(programs, rig.Env(h.pulse.Env()...), rig.FullScreen(),
		rig.Flags("--config", filepath.Join(dir, "bridge.yaml"), "--audio", "pulse", "--speaker", "spk", "--mic", "mic"))...)
	wait.For(t, "the wake word's engine to start", func() bool {
		var status struct {
			WakeWord struct{ OK bool } `json:"wake_word"`
		}
		h.terminal.Get("status").Decode(&status)
		return status.WakeWord.OK
	})
	return h
}

// ask says the wake word and the request, once. It returns the silence between the request and the answer, and the hub's
// account of the turn.
func (h house) ask(t *testing.T, word, request acoustic.Sound) (gap time.Duration, turn string) {
	const loud, answerWithin = -25, 6 * time.Second
	track, _ := say(acoustic.Silence(time.Second), word)
	track, spoken := say(append(track, acoustic.Silence(500*time.Millisecond)...), request)
	track = append(track, acoustic.Silence(answerWithin)...)
	logged := len(h.hub.Log())
	mic, speaker := h.pulse.RecordSink(t, "micfeed"), h.pulse.Record(t)
	h.pulse.Feed(t, acoustic.FromPCM(microphone(track, nil, seeded(4))).Gain(loud-talker).PCM())
	heard, played := mic.Samples(), speaker.Samples()
	mic.Stop()
	speaker.Stop()
	if _, rest, found := strings.Cut(h.hub.Log()[logged:], "msg=turn "); found {
		turn, _, _ = strings.Cut(rest, "\n")
	}
	// The two recordings end at one moment, so places are counted back from there.
	const scale, echoSlack = pulsetest.Rate / acoustic.Rate, pulsetest.Rate / 20
	midRequest := scale * (len(track) - (spoken.begin+spoken.end)/2)
	first := slices.IndexFunc(played[len(played)-midRequest:], func(sample int16) bool { return sample > 100 })
	if first < echoSlack {
		return answerWithin, turn
	}
	// A request was recorded in a noisy room, so speech ends with its last sample within 18 dB of the peak. That errs early.
	before := heard[len(heard)-midRequest:][:first-echoSlack]
	voiced := slices.Max(before) / 8
	slices.Reverse(before)
	silence := echoSlack + slices.IndexFunc(before, func(sample int16) bool { return sample > voiced })
	return time.Duration(silence) * time.Second / pulsetest.Rate, turn
}

// median asks each request after another person's wake word.
func (h house) median(t *testing.T, words []corpus.Clip, requests []corpus.Clip) figure {
	var gaps []float64
	for i, request := range requests {
		gap, turn := h.ask(t, words[i].Sound, request.Sound)
		t.Logf("%v: %s", gap, turn)
		gaps = append(gaps, gap.Seconds())
	}
	slices.Sort(gaps)
	median := gaps[len(gaps)/2]
	return figure{median, fmt.Sprintf("%.2f s (%.2f to %.2f, of %d)", median, gaps[0], gaps[len(gaps)-1], len(gaps))}
}

func (b *bench) turns(t *testing.T) {
	type result struct{ lamp, order, light figure }
	words, lamp := must.Get(b.corpus.Clips(corpus.Alexa, 5)), corpus.Clip{Sound: must.Get(b.corpus.LampOn())}
	before, now := both(func(v version) (r result) {
		t.Run(fmt.Sprintf("%T", v), func(t *testing.T) {
			h := v.house(t)
			r.lamp = h.median(t, words, slices.Repeat([]corpus.Clip{lamp}, len(words)))
			r.light = figure{0, "no"}
			state := h.hub.Connect("/mcp", h.hub.Token("resident")).Call("home_lights_get_state", rig.Args{"room": "living room"})
			if state.OK().Has(`{"state":"on"}`) {
				r.light = figure{1, "yes"}
			}
			r.order = h.median(t, words, must.Get(b.corpus.Clips(corpus.Commands, len(words))))
		})
		return r
	})
	b.row(t, "End of speech to first sound of the answer, with no chat model, median", atMost(1.5, " s"), before.lamp, now.lamp)
	b.row(t, "The same for a long order of coffee, which it declines", target{}, before.order, now.order)
	b.row(t, "A human voice, through PulseAudio and the real engines, switches a light",
		target{"yes", func(value float64) bool { return value == 1 }}, before.light, now.light)
}

// bridge measures over half a minute of kitchen noise, with a clock on the screen, after a turn has used every part.
func (b *bench) bridge(t *testing.T) {
	type result struct{ memory, core figure }
	before, now := both(func(v version) (r result) {
		t.Run(fmt.Sprintf("%T", v), func(t *testing.T) {
			h := v.house(t)
			h.hub.Run("call", "set_display", "mode=clock").OK()
			h.ask(t, must.Get(b.corpus.Clips(corpus.Alexa, 1))[0].Sound, must.Get(b.corpus.LampOn()))
			noise := microphone(acoustic.Silence(30*time.Second), must.Get(b.corpus.Kitchen()), seeded(5))
			first, began := h.terminal.Usage(), time.Now()
			h.pulse.Feed(t, noise)
			last := h.terminal.Usage()
			core := 100 * (last.CPU - first.CPU).Seconds() / time.Since(began).Seconds()
			r = result{figure{last.MiB, fmt.Sprintf("%.1f MiB", last.MiB)}, figure{core, fmt.Sprintf("%.1f%%", core)}}
		})
		return r
	})
	b.row(t, "The bridge, listening, with sound and screen: memory", atMost(28, " MiB"), before.memory, now.memory)
	b.row(t, "The same: share of a core", atMost(5, "%"), before.core, now.core)
}
