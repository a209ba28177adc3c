package echo

import (
	"math"

	"comstar/internal/platform/fft"
)

const (
	window = 1024 // samples in one transform
	bins   = window/2 + 1

	partFrames = 2
	partSize   = partFrames * FrameSize
	parts      = 8 // which make 320 ms of echo
	pastFrames = parts * partFrames

	// share is how much of a window is new, and so of the filter's error shows in one frame.
	share = float32(FrameSize) / window
	// floor is the power in a bin of a microphone's least noise.
	floor = FrameSize
)

const (
	fading   = 0.35 // the power expected in each part of a room's echo, against that of the part before
	wander   = 5e-5 // how much of its power a still room's path changes by in a frame
	unheard  = 0.1  // how much of the expected power any weight may come to have, however small it is now
	settling = 0.3  // how far the estimate of noise moves in a frame
	pace     = 0.5  // of a full Kalman step, since overlapping parts learn the same thing twice
	trimmed  = 2    // parts a frame

	trendKept, trendWeight = 0.95, 0.15
)

type (
	frame    [FrameSize]float32
	spectrum [bins]complex64
	powers   [bins]float32
)

// A transformer moves between frames and spectra, by overlap-save.
type transformer struct {
	plan    *fft.Plan
	samples [window]float32
}

// ofFrame is the spectrum of a window that is silent but for its last frame.
func (t *transformer) ofFrame(out *spectrum, f *frame) {
	clear(t.samples[:])
	copy(t.samples[window-FrameSize:], f[:])
	t.plan.Forward(out[:], t.samples[:])
}

// lastFrame spoils s.
func (t *transformer) lastFrame(out *frame, s *spectrum) {
	t.plan.Inverse(t.samples[:], s[:])
	copy(out[:], t.samples[window-FrameSize:])
}

// An input is the recent past of a signal that goes through the filter.
type input struct {
	samples [window]float32
	spectra [pastFrames]spectrum
	newest  int
}

func (in *input) push(f *frame, plan *fft.Plan) {
	copy(in.samples[:], in.samples[FrameSize:])
	copy(in.samples[window-FrameSize:], f[:])
	in.newest = (in.newest + 1) % pastFrames
	plan.Forward(in.spectra[in.newest][:], in.samples[:])
}

// forPart is the spectrum that meets that part of the filter.
func (in *input) forPart(part int) *spectrum {
	return &in.spectra[(in.newest+pastFrames-part*partFrames)%pastFrames]
}

// A filter is the path from speaker to microphone, as a partitioned-block frequency-domain Kalman filter.
// Each weight has a variance, so it learns fast at first, and hardly at all while someone in the room talks.
type filter struct {
	transformer
	weights  [parts]spectrum
	variance [parts]powers
	trend    [parts]spectrum // the recent steps of each weight, which add up only while the path is changing
	noise    powers          // of the residual
	trust    powers          // one over the power that the residual was expected to have
	turn     int
	expected [parts]float32 // the power of a weight, before anything is known
	scratch  spectrum
}

// reset forgets the path, and expects one of about that gain in power.
func (f *filter) reset(gain float32) {
	f.weights, f.trend, f.noise = [parts]spectrum{}, [parts]spectrum{}, powers{}
	for part := range parts {
		for k := range bins {
			f.variance[part][k] = gain
		}
		f.expected[part] = gain
		gain *= fading
	}
}

// doubt expects the path to have changed by that share of its power.
func (f *filter) doubt(change float32) {
	for part := range parts {
		for k, weight := range &f.weights[part] {
			f.variance[part][k] = max(f.variance[part][k], change*(fft.Power(weight)+unheard*f.expected[part]))
		}
	}
}

func (f *filter) scale(gain float32) {
	for part := range parts {
		f.expected[part] *= gain * gain
		for k, weight := range &f.weights[part] {
			f.weights[part][k] = fft.Scale(weight, gain)
		}
	}
}

// apply gives the echo of in's newest frame.
func (f *filter) apply(echo *frame, in *input) {
	sum := &f.scratch
	*sum = spectrum{}
	for part := range parts {
		x, weights := in.forPart(part), &f.weights[part]
		for k := range bins {
			sum[k] += fft.Mul(x[k], weights[k])
		}
	}
	f.lastFrame(echo, sum)
}

// weigh sets trust, for adapt.
func (f *filter) weigh(in *input, residual *spectrum) {
	var unsure powers
	for part := range parts {
		x, variance := in.forPart(part), &f.variance[part]
		for k := range bins {
			unsure[k] += fft.Power(x[k]) * variance[k]
		}
	}
	for k := range bins {
		f.noise[k] += settling * (fft.Power(residual[k]) - f.noise[k])
		f.trust[k] = 1 / (share*unsure[k] + f.noise[k] + floor)
	}
}

func (f *filter) adapt(in *input, residual *spectrum) {
	for part := range parts {
		x, expected := in.forPart(part), f.expected[part]
		weights, variance, trend := &f.weights[part], &f.variance[part], &f.trend[part]
		for k := range bins {
			step := pace * variance[k] * f.trust[k]
			moved := fft.Scale(fft.Mul(fft.Conj(x[k]), residual[k]), step)
			weights[k] += moved
			trend[k] = fft.Scale(trend[k], trendKept) + moved

			power := fft.Power(weights[k])
			unsure := variance[k] * (1 - share*step*fft.Power(x[k]))
			unsure += wander*(power+unheard*expected-unsure) + trendWeight*fft.Power(trend[k])
			variance[k] = min(unsure, power+expected)
		}
	}
	f.trim()
}

// trim cuts back the parts, which adapting lengthens. They take turns.
func (f *filter) trim() {
	for range trimmed {
		f.turn = (f.turn + 1) % parts
		f.plan.Inverse(f.samples[:], f.weights[f.turn][:])
		clear(f.samples[partSize:])
		f.plan.Forward(f.weights[f.turn][:], f.samples[:])
	}
}

// response writes the path's impulse response.
func (f *filter) response(out []float32) {
	clear(out)
	for part := range parts {
		f.scratch = f.weights[part]
		f.plan.Inverse(f.samples[:], f.scratch[:])
		copy(out[part*partSize:], f.samples[:partSize])
	}
}

func dot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i] * b[i])
	}
	return sum
}

func meanPower(samples []float32) float64 { return dot(samples, samples) / float64(len(samples)) }

// inner is the product of two spectra, in which each bin counts as far as it is trusted.
func inner(a, b *spectrum, trust *powers) float64 {
	var sum float32
	for k := range bins {
		sum += trust[k] * (real(a[k])*real(b[k]) + imag(a[k])*imag(b[k]))
	}
	return float64(share * sum)
}

func toPCM(sample float32) int16 {
	return int16(max(math.MinInt16, min(math.RoundToEven(float64(sample)), math.MaxInt16)))
}
