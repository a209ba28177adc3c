package main

import (
	"encoding/binary"
	"math"
)

const tuneRate = 16000

// tune is a minute of broken chords, as on a music box.
func tune() []int16 {
	const notes, beat, ring = 240, tuneRate / 4, tuneRate
	chords := [][]float64{{3, 7, 10, 15}, {0, 3, 7, 12}, {-4, 0, 3, 8}, {-2, 2, 5, 10}} // semitones above 440 Hz
	order := []int{0, 1, 2, 3, 2, 3, 1, 2}
	samples := make([]int16, notes*beat+ring)
	for note := range notes {
		chord := chords[note/len(order)%len(chords)]
		hertz := 440 * math.Exp2(chord[order[note%len(order)]]/12)
		for i := range ring {
			t := float64(i) / tuneRate
			loudness := 4000 * min(1, t*200) * math.Exp(-6*t)
			samples[note*beat+i] += int16(loudness * math.Sin(2*math.Pi*hertz*t))
		}
	}
	return samples
}

// wav makes a file of mono samples at tuneRate.
func wav(samples []int16) (data []byte) {
	size := uint32(2 * len(samples))
	const pcm, channels, frameBytes, bits uint16 = 1, 1, 2, 16
	for _, field := range []any{
		[]byte("RIFF"), 36 + size, []byte("WAVE"),
		[]byte("fmt "), uint32(16), pcm, channels, uint32(tuneRate), uint32(2 * tuneRate), frameBytes, bits,
		[]byte("data"), size, samples,
	} {
		data, _ = binary.Append(data, binary.LittleEndian, field) // it fails only for a type of no fixed size
	}
	return data
}
