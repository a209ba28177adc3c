// Package acoustic simulates what a room does to sound, for tests and `make voice-bench`.
package acoustic

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// Rate is every Sound's, in samples a second.
const Rate = 16000

// A Sound is mono, with full scale at 32768. No method changes its receiver.
type Sound []float32

// Samples is how many make up d.
func Samples(d time.Duration) int { return int(d * Rate / time.Second) }

// Silence lasts for d.
func Silence(d time.Duration) Sound { return make(Sound, Samples(d)) }

// FromPCM is the inverse of [Sound.PCM].
func FromPCM(pcm []int16) Sound {
	s := make(Sound, len(pcm))
	for i, sample := range pcm {
		s[i] = float32(sample)
	}
	return s
}

// PCM clips, as a microphone does.
func (s Sound) PCM() []int16 {
	pcm := make([]int16, len(s))
	for i, sample := range s {
		pcm[i] = int16(max(math.MinInt16, min(math.Round(float64(sample)), math.MaxInt16)))
	}
	return pcm
}

// Duration is how long s lasts.
func (s Sound) Duration() time.Duration { return time.Duration(len(s)) * time.Second / Rate }

// Hiss is white noise at a level in dB below full scale.
func Hiss(d time.Duration, level float64, random *rand.Rand) Sound {
	s := Silence(d)
	for i := range s {
		s[i] = float32(random.NormFloat64() * 32768 * ratio(level))
	}
	return s
}

func ratio(decibels float64) float64 { return math.Pow(10, decibels/20) }

// Level is the mean power, in dB below full scale.
func (s Sound) Level() float64 {
	var sum float64
	for _, sample := range s {
		sum += float64(sample) * float64(sample)
	}
	return 10 * math.Log10(sum/float64(max(len(s), 1))/(32768*32768)+1e-12)
}

// Spoken is where the speech in a clean recording begins and ends: the first and last 20 ms within 25 dB of its loudest.
func (s Sound) Spoken() (begin, end int) {
	const step = Rate / 50
	var levels []float64
	for part := range slices.Chunk(s, step) {
		levels = append(levels, part.Level())
	}
	loudest := slices.Max(levels)
	loud := func(level float64) bool { return level > loudest-25 }
	begin = slices.IndexFunc(levels, loud)
	slices.Reverse(levels)
	end = len(levels) - slices.IndexFunc(levels, loud)
	return begin * step, min(end*step, len(s))
}

// SpeechLevel is the Level of the Spoken part.
func (s Sound) SpeechLevel() float64 {
	begin, end := s.Spoken()
	return s[begin:end].Level()
}

// Gain makes s louder by so many dB.
func (s Sound) Gain(decibels float64) Sound {
	out, factor := make(Sound, len(s)), float32(ratio(decibels))
	for i, sample := range s {
		out[i] = sample * factor
	}
	return out
}

// At brings the Level of s to the one given.
func (s Sound) At(level float64) Sound { return s.Gain(level - s.Level()) }

// Loop is so many samples from start on, going round at the end.
func (s Sound) Loop(start, length int) Sound {
	out := make(Sound, length)
	for i := range out {
		out[i] = s[(start+i)%len(s)]
	}
	return out
}

// Mix is the sum, as long as the longest.
func Mix(sounds ...Sound) (sum Sound) {
	for _, s := range sounds {
		sum = append(sum, make(Sound, max(0, len(s)-len(sum)))...)
		for i, sample := range s {
			sum[i] += sample
		}
	}
	return sum
}
