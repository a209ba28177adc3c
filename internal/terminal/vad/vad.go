// Package vad tells speech from other sound, with Silero's voice activity model.
package vad

import (
	"math"

	"comstar/internal/platform/fft"
)

const (
	// Chunk is how many samples, at 16 kHz, the model judges at a time.
	Chunk = 512

	overlap     = 64 // samples of the chunk before, which the model sees again
	window, hop = 256, 128
	bins        = window/2 + 1
	steps       = 4 // windows in a chunk
	hidden      = 128
)

// A Detector follows one stretch of sound. It holds 1 MB, so keep it only while listening.
type Detector struct {
	weights *weights
	plan    *fft.Plan

	input  [overlap + Chunk + overlap]float32
	filled int
	chance float32

	windowed     [window]float32
	spectrum     [bins]complex64
	front, back  [steps * bins]float32 // one layer's input, and its output
	gates        [4 * hidden]float32
	output, cell [hidden]float32
}

// New loads the built-in model.
func New() (*Detector, error) {
	w, err := load()
	return &Detector{weights: w, plan: fft.New(window)}, err
}

// Add takes the next samples, and returns the chance that the last whole [Chunk] was speech.
func (d *Detector) Add(samples []int16) float32 {
	for _, sample := range samples {
		d.input[overlap+d.filled] = float32(sample) / 32768
		d.filled++
		if d.filled == Chunk {
			d.chance = d.judge()
			copy(d.input[:overlap], d.input[Chunk:])
			d.filled = 0
		}
	}
	return d.chance
}

func (d *Detector) judge() float32 {
	in, spare := d.spectrogram(), d.back[:]
	for _, layer := range d.weights.encoder {
		in, spare = layer.apply(spare, in), in[:cap(in)]
	}
	d.remember(in)
	sum := d.weights.finalBias[0]
	for i, value := range d.output {
		sum += max(value, 0) * d.weights.final[i]
	}
	return sigmoid(sum)
}

// spectrogram gives the magnitudes of one window after another.
func (d *Detector) spectrogram() []float32 {
	const end = overlap + Chunk
	for i := range overlap {
		d.input[end+i] = d.input[end-2-i] // the model pads by reflection
	}
	for step := range steps {
		for i, sample := range d.input[step*hop:][:window] {
			d.windowed[i] = sample * d.weights.window[i]
		}
		d.plan.Forward(d.spectrum[:], d.windowed[:])
		for bin, value := range d.spectrum {
			d.front[step*bins+bin] = float32(math.Sqrt(float64(fft.Power(value))))
		}
	}
	return d.front[:]
}

// remember is one step of the LSTM.
func (d *Detector) remember(in []float32) {
	w := d.weights
	for i := range d.gates {
		d.gates[i] = w.inputBias[i] + dot(in, w.input[i*hidden:]) + w.recurrentBias[i] + dot(d.output[:], w.recurrent[i*hidden:])
	}
	for i := range hidden {
		admit, keep, candidate, emit := d.gates[i], d.gates[hidden+i], d.gates[2*hidden+i], d.gates[3*hidden+i]
		d.cell[i] = sigmoid(keep)*d.cell[i] + sigmoid(admit)*tanh(candidate)
		d.output[i] = sigmoid(emit) * tanh(d.cell[i])
	}
}

// A convolution is three steps wide, padded with zeros, and followed by a ReLU.
type convolution struct {
	inputs, stride int
	kernel         []float32 // by output, then step, then input
	bias           []float32
}

const kernelWidth = 3

// apply takes and gives one step's channels after another.
func (c convolution) apply(buffer, in []float32) []float32 {
	out, length := buffer[:0], len(in)/c.inputs
	for centre := 0; centre < length; centre += c.stride {
		first, end := max(centre-1, 0), min(centre+2, length)
		seen, padding := in[first*c.inputs:end*c.inputs], first-(centre-1)
		for channel, bias := range c.bias {
			out = append(out, max(0, bias+dot(seen, c.kernel[(channel*kernelWidth+padding)*c.inputs:])))
		}
	}
	return out
}

// dot uses as much of b as a is long. Its four sums keep the processor from waiting on one.
// Under the race detector it would fall behind the microphone.
//
//go:norace
func dot(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0 += a[0] * b[0]
		s1 += a[1] * b[1]
		s2 += a[2] * b[2]
		s3 += a[3] * b[3]
	}
	for i, value := range a {
		s0 += value * b[i]
	}
	return s0 + s1 + s2 + s3
}

func sigmoid(x float32) float32 { return float32(1 / (1 + math.Exp(float64(-x)))) }
func tanh(x float32) float32    { return float32(math.Tanh(float64(x))) }
