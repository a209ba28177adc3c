package display

import (
	"math"
	"time"
)

// speechStep is how much sound one position of the mouth stands for.
const speechStep = time.Second / 50

// speech is the loudness of a sound that is playing, from 0 to 1.
type speech struct {
	start  time.Time
	levels []float32
}

func newSpeech(samples []int16, rate int, start time.Time) *speech {
	s, loudest := &speech{start: start}, float32(2000) // so that faint noise is not taken for words
	for step := rate / int(time.Second/speechStep); step > 0 && len(samples) > 0; {
		n, sum := min(step, len(samples)), 0.0
		for _, v := range samples[:n] {
			sum += float64(v) * float64(v)
		}
		level := float32(math.Sqrt(sum / float64(n)))
		s.levels, loudest, samples = append(s.levels, level), max(loudest, level), samples[n:]
	}
	for i := range s.levels {
		s.levels[i] /= loudest
	}
	return s
}

// at is 0 outside the sound, and for nil.
func (s *speech) at(now time.Time) (level float64, playing bool) {
	if s == nil {
		return 0, false
	}
	if i := max(0, int(now.Sub(s.start)/speechStep)); i < len(s.levels) {
		return float64(s.levels[i]), true
	}
	return 0, false
}

// Speak makes the avatar's mouth follow a mono sound that starts now, until it
// ends, stop is called, or another takes its place. It does not block, and
// does not keep samples.
func (s *Screen) Speak(samples []int16, rate int) (stop func()) {
	said := newSpeech(samples, rate, time.Now())
	s.speech.Store(said)
	s.nudge()
	return func() { s.speech.CompareAndSwap(said, nil) }
}
