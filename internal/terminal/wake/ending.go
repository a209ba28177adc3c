package wake

import (
	"slices"
	"time"

	"comstar/audio"
)

// An ending holds the energy of the latest frames, oldest first. A word's score passes the cutoff as the word ends,
// or up to this long after, depending on the model and the voice.
type ending [300 * time.Millisecond / audio.FrameTime]float64

func (e *ending) add(frame *audio.Frame) {
	var energy float64
	for _, sample := range frame.Samples {
		energy += float64(sample) * float64(sample)
	}
	copy(e[:], e[1:])
	e[len(e)-1] = energy
}

// sinceWord counts the frames since the first that is about as quiet as any: the gap before a command, or the word's last.
func (e *ending) sinceWord() int64 {
	const about = 4 // 6 dB
	quiet := about * slices.Min(e[:])
	return int64(len(e) - 1 - slices.IndexFunc(e[:], func(energy float64) bool { return energy <= quiet }))
}
