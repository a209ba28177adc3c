package audio

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"comstar/internal/dev/pulsetest"
)

func render(m *mixer, count int) []int16 {
	pcm, samples := make([]byte, 2*count), make([]int16, count)
	m.render(pcm)
	for i := range samples {
		samples[i] = int16(binary.NativeEndian.Uint16(pcm[2*i:]))
	}
	return samples
}

// sharpestBend is small for a low tone and large at a click.
func sharpestBend(samples []int16) (bend float64) {
	s := slices.Concat([]int16{0, 0}, samples, []int16{0, 0})
	for i := 2; i < len(s); i++ {
		bend = max(bend, math.Abs(float64(s[i])-2*float64(s[i-1])+float64(s[i-2]))/(1<<15))
	}
	return bend
}

func TestTonesDoNotClick(t *testing.T) {
	for _, name := range []string{"ack", "error", "attention"} {
		tone, _ := Tone(name)
		if bend, peak := sharpestBend(tone.Samples), pulsetest.Peak(tone.Samples); bend > 0.03 || peak < 0.5 || peak > 0.9 {
			t.Errorf("%s: bend %.3f, peak %.2f", name, bend, peak)
		}
	}
}

func TestMixerKeepsPitchAndNeverClicks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &mixer{normalGain: 1}
		v := m.add(hum(time.Second/5, rapid.IntRange(minRate, mixRate).Draw(t, "rate")).voice())
		out := render(m, rapid.IntRange(2000, 4000).Draw(t, "change at"))
		m.setGains(rapid.Float64Range(0, 1).Draw(t, "gain"), 0)
		out = append(out, render(m, rapid.IntRange(0, 2000).Draw(t, "cancel at"))...)
		m.fadeOut(v)
		out = append(out, render(m, fadeFrames)...)
		if rest := render(m, tailFrames); pulsetest.Peak(rest) > 0 || len(m.voices) > 0 {
			t.Fatal("the sound outlived its fade")
		}
		if bend, pitches := sharpestBend(out), pulsetest.Pitches(out); bend > 0.01 || !slices.Equal(pitches, []int{440}) {
			t.Fatalf("bend %.3f, pitches %v", bend, pitches)
		}
	})
}

func TestSoundsAddUpWithoutClipping(t *testing.T) {
	m := &mixer{normalGain: 1}
	for range maxSounds {
		m.add(hum(time.Second, mixRate).voice())
	}
	render(m, 1000)
	if out := render(m, 4800); pulsetest.Peak(out) < 0.99 || !slices.Equal(pulsetest.Pitches(out), []int{440}) {
		t.Errorf("peak %.2f, pitches %v", pulsetest.Peak(out), pulsetest.Pitches(out))
	} else if flat := len(slices.DeleteFunc(out, func(s int16) bool { return s < math.MaxInt16 })); flat > 250 {
		t.Errorf("%d samples are clipped", flat)
	}
}
