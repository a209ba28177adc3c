package pulsetest

import (
	"math"
	"slices"
)

// Peak returns the size of the loudest sample, from 0 to 1.
//
//go:norace
func Peak(samples []int16) (peak float64) {
	for _, sample := range samples {
		peak = max(peak, math.Abs(float64(sample))/(1<<15))
	}
	return peak
}

// Pitches returns the notes in samples at [Rate], in order, each as the nearest
// semitone in whole hertz. Silence separates notes; a repeated note counts once,
// so that a dropout on a busy machine does not change the answer.
func Pitches(samples []int16) []int {
	const window = Rate / 200
	quiet := Peak(samples) / 20
	var pitches []int
	var note []int16
	for chunk := range slices.Chunk(slices.Concat(samples, make([]int16, 2*window)), window) {
		if Peak(chunk) > quiet {
			note = append(note, chunk...)
			continue
		}
		if len(note) >= 4*window {
			pitches = append(pitches, pitch(note))
		}
		note = nil
	}
	return slices.Compact(pitches)
}

// pitch takes the median distance between upward zero crossings.
//
//go:norace
func pitch(note []int16) int {
	var periods []float64
	var last float64
	for i := 1; i < len(note); i++ {
		if before, after := float64(note[i-1]), float64(note[i]); before < 0 && after >= 0 {
			crossing := float64(i) - after/(after-before)
			periods, last = append(periods, crossing-last), crossing
		}
	}
	if len(periods) == 0 {
		return 0
	}
	slices.Sort(periods)
	semitones := math.Round(12 * math.Log2(Rate/periods[len(periods)/2]/440))
	return int(math.Round(440 * math.Exp2(semitones/12)))
}
