package utterance

import (
	"testing"
	"time"

	"comstar/audio"
)

type stretch struct {
	ms, level int
	own       bool
}

// hear plays square waves after a second of the room's noise, which then goes on.
func hear(noise int, stretches ...stretch) (kept, took time.Duration) {
	d := Detector{From: int64(time.Second / audio.FrameTime), Wait: 2 * time.Second, Max: 5 * time.Second}
	var frame audio.Frame
	for _, s := range append(append([]stretch{{ms: 1000}}, stretches...), stretch{ms: 10000}) {
		for range time.Duration(s.ms) * time.Millisecond / audio.FrameTime {
			for i := range frame.Samples {
				frame.Samples[i] = int16(max(noise, s.level) * (1 - i%2*2))
			}
			if frame.Own = s.own; d.Add(frame) {
				return time.Duration(len(d.PCM())/2/len(frame.Samples)) * audio.FrameTime, d.elapsed
			}
			frame.Index++
		}
	}
	return 0, -1
}

func TestWhereSpeechBeginsAndEnds(t *testing.T) {
	const ms = time.Millisecond
	word := stretch{ms: 400, level: 3000}
	for name, c := range map[string]struct {
		noise      int
		sound      []stretch
		kept, took time.Duration
	}{
		"silence":                {20, nil, 0, 2000 * ms},
		"a loud, steady room":    {2000, nil, 0, 2000 * ms},
		"a click":                {20, []stretch{{ms: 100, level: 9000}}, 0, 2000 * ms},
		"the terminal's own cue": {20, []stretch{{ms: 400, level: 9000, own: true}}, 0, 2000 * ms},
		"a word, with margins":   {20, []stretch{{ms: 1000}, word}, 800 * ms, 2000 * ms},
		"a pause within speech":  {20, []stretch{word, {ms: 500}, word}, 1500 * ms, 1900 * ms},
		"a word after the end":   {20, []stretch{word, {ms: 600}, word}, 600 * ms, 1000 * ms},
	} {
		if kept, took := hear(c.noise, c.sound...); kept != c.kept || took != c.took {
			t.Errorf("%s: kept %s after %s, want %s after %s", name, kept, took, c.kept, c.took)
		}
	}
}
