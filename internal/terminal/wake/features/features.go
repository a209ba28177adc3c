// Package features turns sound into what microWakeWord's models take. It follows TensorFlow Lite Micro's audio frontend
// in floating point, and rounds where that one's integers shape the result.
package features

import (
	"math"

	"comstar/internal/platform/fft"
)

const (
	// Bands is how many features a window has.
	Bands = 40
	// Step is how many samples, at 16 kHz, lie between two windows.
	Step = 160

	rate       = 16000
	windowSize = 3 * Step
	fftSize    = 512
	lowestHz   = 125
	highestHz  = 7500
)

// A Frontend is for one stream of sound. Its zero value is ready.
type Frontend struct {
	window   [windowSize]int16
	filled   int
	shaped   [fftSize]float32 // the window, and zeros after it
	spectrum [fftSize/2 + 1]complex64
	noise    [Bands]float64
	features [Bands]float64
}

// Add takes Step samples. It returns the features of the last 30 ms, which last until the next call, or nil at first.
func (f *Frontend) Add(samples []int16) []float64 {
	copy(f.window[:], f.window[Step:])
	copy(f.window[windowSize-Step:], samples)
	f.filled = min(f.filled+Step, windowSize)
	if f.filled < windowSize {
		return nil
	}
	for i, sample := range f.window {
		f.shaped[i] = float32(math.Floor(float64(sample) * hann[i]))
	}
	plan.Forward(f.spectrum[:], f.shaped[:])
	var energy [Bands + 2]float64 // the first and last are the outer slopes, which no band has
	for _, s := range slopes {
		power := float64(fft.Power(f.spectrum[s.bin]))
		energy[s.below] += power * (1 - s.rise)
		energy[s.below+1] += power * s.rise
	}
	for band := range f.features {
		f.features[band] = f.feature(band, math.Floor(math.Sqrt(energy[band+1])/headroom))
	}
	return f.features[:]
}

// headroom is the factor by which the original keeps its integers small.
const headroom = 8

// feature subtracts a band's noise, divides by it (PCAN), and takes the logarithm.
func (f *Frontend) feature(band int, level float64) float64 {
	const leastKept, offset, strength, outputScale = 0.05, 80, 0.95, 0.0390625
	smoothing := [2]float64{0.025, 0.06}[band%2]
	f.noise[band] += smoothing * (level - f.noise[band])
	f.noise[band] = math.Floor(f.noise[band]*1024) / 1024
	signal := math.Floor(max(level-f.noise[band], level*leastKept))
	ratio := headroom * signal * math.Exp(-strength*math.Log(headroom*f.noise[band]+offset))
	shrunk := ratio - 1
	if ratio < 2 {
		shrunk = ratio * ratio / 4
	}
	return math.Round(64*math.Log(max(1, headroom*math.Floor(64*shrunk)))) * outputScale
}

var plan = fft.New(fftSize)

var hann = func() (window [windowSize]float64) {
	for i := range window {
		window[i] = 0.5 - 0.5*math.Cos(2*math.Pi*(float64(i)+0.5)/windowSize)
	}
	return window
}()

// A slope shares a bin of the spectrum between two neighbouring mel bands.
type slope struct {
	bin, below int
	rise       float64
}

var slopes = func() (all []slope) {
	mel := func(hz float64) float64 { return math.Log1p(hz / 700) }
	for bin := range fftSize / 2 {
		place := (Bands + 1) * (mel(float64(bin)*rate/fftSize) - mel(lowestHz)) / (mel(highestHz) - mel(lowestHz))
		if below, rise := math.Modf(place); place > 0 && below <= Bands {
			all = append(all, slope{bin, int(below), rise})
		}
	}
	return all
}()
