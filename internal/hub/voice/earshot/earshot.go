// Package earshot compares what two rooms recorded: whether it is one utterance, and which heard it better.
package earshot

import (
	"encoding/binary"
	"math"
	"slices"

	"comstar/internal/protocol/terminal"
)

const (
	frameSize = terminal.HeardRate / 50 // samples
	bands     = 48                      // narrow enough to tell a voice's harmonics apart
	lowest    = 150.0                   // Hz
	highest   = 3000.0
	sharpness = 20 // a band's Q

	rise       = 3  // frames over which an onset is measured
	neighbours = 6  // bands on each side
	shortest   = 15 // frames that can be compared
	maxSlack   = 75 // frames of the shorter recording that may lie outside the longer

	// threshold lies between the likeness of one utterance in two rooms, and that of two people who are each heard in both.
	threshold = 3.4
)

// A Sound is what is kept of a recording.
type Sound struct {
	// Clarity, in dB, is the speech's level plus its height above the room's noise and reverberation.
	Clarity float64

	onsets []float32 // frame by frame, how much each band rose; these outlast walls, echoes and other microphones
}

// Measure takes terminal.Heard's PCM.
func Measure(pcm []byte) *Sound {
	samples := make([]int16, len(pcm)/2)
	_, _ = binary.Decode(pcm, binary.LittleEndian, samples) // sized to fit
	frames := len(samples) / frameSize
	if frames < shortest {
		return &Sound{}
	}
	s := &Sound{onsets: make([]float32, frames*bands)}
	total := make([]float64, frames)
	for band := range bands {
		energy := bandEnergy(samples, lowest*math.Pow(highest/lowest, float64(band)/(bands-1)))
		for i, onset := range onsetsOf(energy) {
			s.onsets[i*bands+band] = float32(onset)
			total[i] += energy[i]
		}
	}
	for frame := range slices.Chunk(s.onsets, bands) {
		contrast(frame)
	}
	slices.Sort(total)
	speech := 10 * math.Log10(total[frames*9/10]+1)
	noise := 10 * math.Log10(total[frames/10]+1)
	s.Clarity = speech + min(speech-noise, 30)
	return s
}

// bandEnergy is each frame's, through a two-pole band-pass filter.
func bandEnergy(samples []int16, centre float64) []float64 {
	sin, cos := math.Sincos(2 * math.Pi * centre / terminal.HeardRate)
	alpha := sin / (2 * sharpness)
	gain, a1, a2 := alpha/(1+alpha), -2*cos/(1+alpha), (1-alpha)/(1+alpha)
	energy := make([]float64, len(samples)/frameSize)
	var x1, x2, y1, y2 float64
	for i, sample := range samples[:len(energy)*frameSize] {
		x := float64(sample)
		y := gain*(x-x2) - a1*y1 - a2*y2 + 1e-12 // or silence decays to numbers that are slow to work with
		x1, x2, y1, y2 = x, x1, y, y1
		energy[i/frameSize] += y * y / frameSize
	}
	return energy
}

func sum[T float32 | float64](values []T) (total T) {
	for _, v := range values {
		total += v
	}
	return total
}

// onsetsOf has a mean of zero.
func onsetsOf(energy []float64) []float64 {
	floor := rise*sum(energy)/float64(len(energy)) + 1 // so that the pauses' noise counts for little
	onsets := make([]float64, len(energy))
	for i := rise; i+rise <= len(energy); i++ {
		onsets[i] = max(0, math.Log((sum(energy[i:i+rise])+floor)/(sum(energy[i-rise:i])+floor)))
	}
	mean := sum(onsets) / float64(len(onsets))
	for i := range onsets {
		onsets[i] -= mean
	}
	return onsets
}

// contrast takes out what neighbouring bands share: any two voices begin syllables together now and then.
func contrast(frame []float32) {
	before := [bands]float32(frame)
	for band := range frame {
		around := before[max(0, band-neighbours):min(bands, band+neighbours+1)]
		frame[band] -= sum(around) / float32(len(around))
	}
}

// Same reports whether two recordings hold one utterance. Either may have more before or after it.
func Same(a, b *Sound) bool { return likeness(a, b) >= threshold }

// likeness is the best correlation at any offset that keeps most of the shorter, weighed by its length, as short ones agree by chance.
func likeness(a, b *Sound) (best float64) {
	short, long := a.onsets, b.onsets
	if len(short) > len(long) {
		short, long = long, short
	}
	slack := min(len(short)/bands/3, maxSlack) * bands
	for offset := -slack; offset <= len(long)-len(short)+slack && len(short) > 0; offset += bands {
		x, y := short[max(0, -offset):], long[max(0, offset):]
		size := min(len(x), len(y))
		best = max(best, correlation(x[:size], y[:size])*math.Sqrt(float64(size/bands)))
	}
	return best
}

func correlation(x, y []float32) float64 {
	var xy, xx, yy float32
	for i := range x {
		xy += x[i] * y[i]
		xx += x[i] * x[i]
		yy += y[i] * y[i]
	}
	return float64(xy) / math.Sqrt(float64(xx)*float64(yy)+1e-9)
}
