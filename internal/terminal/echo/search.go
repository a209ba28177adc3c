package echo

import (
	"math"

	"comstar/internal/platform/fft"
)

const (
	searchSize  = 1 << 14
	heardFrames = 12
	heardSize   = heardFrames * FrameSize

	// MaxLead and MaxDelay bound how much sooner and later than its place in the [Reference] an echo is found, in samples.
	MaxLead  = 160 * Rate / 1000
	MaxDelay = searchSize - heardSize - MaxLead

	lowBin, highBin = 150 * searchSize / Rate, 6000 * searchSize / Rate
	found           = 9   // the least height of a peak that is an echo
	edge            = 128 // samples over which a signal is faded in and out
)

// A search finds the echo's delay by cross-correlation, in which every frequency counts alike (GCC-PHAT).
type search struct {
	plan         *fft.Plan
	samples      [searchSize]float32
	cross, other [searchSize/2 + 1]complex64
}

// A peak's height is in standard deviations of the correlation.
type peak struct{ delay, height float64 }

// A rival is an arrival that stands out more than the known path does. One search alone may be fooled by two clicks.
type rival struct {
	delay float64
	wins  int // how many searches in a row have found it again
}

// winsToReplace is how sure a rival must be before all that was learnt is given up for it.
const winsToReplace = 5

func (r *rival) note(strongest, known peak) {
	r.wins++
	if strongest.height < max(found, 1.2*known.height) || math.Abs(strongest.delay-r.delay) > 1.5 {
		r.wins = 0
	}
	r.delay = strongest.delay
}

// compare takes the microphone's latest samples, which end at the place end. It returns the strongest arrival.
func (s *search) compare(heard []float32, ref *Reference, end int64) peak {
	ref.read(s.samples[:], end+MaxLead-searchSize)
	fadeEdges(s.samples[:])
	s.plan.Forward(s.other[:], s.samples[:])

	clear(s.samples[:])
	placed := s.samples[heardSize-len(heard) : heardSize]
	copy(placed, heard)
	fadeEdges(placed)
	s.plan.Forward(s.cross[:], s.samples[:])
	return s.correlate()
}

// match follows compare, and returns the delay at which a known path fits best.
func (s *search) match(path *filter) peak {
	path.response(s.samples[:])
	s.plan.Forward(s.other[:], s.samples[:])
	return s.correlate()
}

// correlate takes the phase of other out of cross.
func (s *search) correlate() peak {
	clear(s.cross[:lowBin])
	clear(s.cross[highBin:])
	for k := lowBin; k < highBin; k++ {
		s.cross[k] = fft.Mul(phase(s.cross[k]), fft.Conj(phase(s.other[k])))
	}
	for k, bin := range &s.cross {
		s.other[k] = fft.Conj(bin)
	}
	s.plan.Inverse(s.samples[:], s.other[:])

	best, size := 1, float32(0)
	for i := 1; i < MaxLead+MaxDelay; i++ {
		if here := s.samples[i] * s.samples[i]; here > size {
			best, size = i, here
		}
	}
	if size == 0 {
		return peak{}
	}
	before, at, after := float64(s.samples[best-1]), float64(s.samples[best]), float64(s.samples[best+1])
	between := max(-0.5, min((before-after)/(2*(before-2*at+after)+1e-30), 0.5))
	return peak{delay: MaxDelay - float64(best) - between, height: math.Abs(at) / s.deviation(best)}
}

// deviation is that of the correlation around a peak. Brief or periodic sounds make it larger than the whole's.
func (s *search) deviation(peak int) float64 {
	const width, flank = 6, 200
	before, after := s.samples[max(0, peak-width-flank):max(0, peak-width)], s.samples[peak+width:][:flank]
	near := (dot(before, before) + dot(after, after)) / float64(len(before)+len(after))
	return math.Sqrt(max(near, 2.0*(highBin-lowBin)/(searchSize*searchSize)))
}

func phase(bin complex64) complex64 {
	return fft.Scale(bin, 1/float32(math.Sqrt(float64(fft.Power(bin)+1e-20))))
}

func fadeEdges(samples []float32) {
	for i := range edge {
		x := float32(i) / edge
		gain := x * x * (3 - 2*x)
		samples[i] *= gain
		samples[len(samples)-1-i] *= gain
	}
}
