package echo

import (
	"math"

	"comstar/internal/platform/fft"
)

const (
	gainJitter   = 0.003
	squashJitter = 0.003
	// usualSquash is what is expected of a speaker, at the power of the sound that it plays.
	usualSquash = 0.03
)

// A speaker models a small loudspeaker, which flattens loud peaks: x becomes x/√(1 + squash·x²).
// An extended Kalman filter finds squash together with the path's gain, since either can pass for the other.
type speaker struct {
	squash                         float64
	gainVar, squashVar, covariance float64
	power                          float64 // of the loud frames of late
}

// shape bends samples in place, and writes how each would change with squash.
func (s *speaker) shape(samples, change []float32) {
	for i, x := range samples {
		shrink := 1 / float32(math.Sqrt(float64(1+float32(s.squash)*x*x)))
		y := x * shrink
		samples[i], change[i] = y, -y*y*y/2
	}
}

// adapt returns the factor by which the path's gain was off, and how far squash has moved.
func (s *speaker) adapt(echo, change, residual *spectrum, trust *powers) (gain, moved float64) {
	unit := s.squash + usualSquash/s.power
	s.gainVar += gainJitter * gainJitter
	s.squashVar += squashJitter * squashJitter * unit * unit

	// In information form, what a frame tells is simply added to what was known.
	det := s.gainVar*s.squashVar - s.covariance*s.covariance
	gg := s.squashVar/det + inner(echo, echo, trust)
	ss := s.gainVar/det + inner(change, change, trust)
	gs := -s.covariance/det + inner(echo, change, trust)
	det = gg*ss - gs*gs
	s.gainVar, s.squashVar, s.covariance = ss/det, gg/det, -gs/det

	byGain, bySquash := inner(echo, residual, trust), inner(change, residual, trust)
	gain = s.gainVar*byGain + s.covariance*bySquash
	wanted := s.covariance*byGain + s.squashVar*bySquash
	moved = max(-s.squash, min(wanted, unit))
	gain += (moved - wanted) * s.covariance / s.squashVar
	s.squash += moved
	return 1 + max(-0.7, min(gain, 2)), moved
}

// add brings the past of an input into line with a squash that has moved.
func (in *input) add(change *input, moved float32) {
	for i := range in.samples {
		in.samples[i] += moved * change.samples[i]
	}
	for i := range in.spectra {
		x, by := &in.spectra[i], &change.spectra[i]
		for k := range bins {
			x[k] += fft.Scale(by[k], moved)
		}
	}
}
