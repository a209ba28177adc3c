// Package fft is the discrete Fourier transform of real signals, in single precision.
package fft

import (
	"math"
	"math/bits"
	"math/cmplx"
)

// A Plan transforms signals of one length, whose spectra have length/2+1 bins. It is safe for concurrent use.
type Plan struct {
	roots []complex64 // half a turn, clockwise
}

// New takes a power of two, 8 or more.
func New(length int) *Plan {
	p := &Plan{roots: make([]complex64, length/2)}
	for i := range p.roots {
		p.roots[i] = complex64(cmplx.Rect(1, -2*math.Pi*float64(i)/float64(length)))
	}
	return p
}

// Forward writes the spectrum of signal.
func (p *Plan) Forward(spectrum []complex64, signal []float32) {
	half := len(p.roots)
	for i := range half { // even and odd samples pose as one complex signal of half the length
		spectrum[p.reversed(i)] = complex(signal[2*i], signal[2*i+1])
	}
	p.butterflies(spectrum[:half])
	spectrum[half] = spectrum[0]
	p.untangle(spectrum, 0.5)
}

// Inverse undoes Forward, and spoils spectrum.
func (p *Plan) Inverse(signal []float32, spectrum []complex64) {
	half := len(p.roots)
	for k, bin := range spectrum {
		spectrum[k] = Conj(bin)
	}
	p.untangle(spectrum, 0.5/float32(half))
	for i := range half {
		if j := p.reversed(i); i < j {
			spectrum[i], spectrum[j] = spectrum[j], spectrum[i]
		}
	}
	p.butterflies(spectrum[:half])
	for i, pair := range spectrum[:half] {
		signal[2*i], signal[2*i+1] = real(pair), -imag(pair)
	}
}

func (p *Plan) reversed(i int) int {
	return int(bits.Reverse32(uint32(i)) >> (33 - bits.Len(uint(len(p.roots)))))
}

// untangle turns the transform of paired samples into the real signal's, or the conjugate of that into the former's.
func (p *Plan) untangle(z []complex64, scale float32) {
	half := len(p.roots)
	for k, root := range p.roots[:half/2+1] {
		low, high := z[k], Conj(z[half-k])
		even, odd := low+high, quarterTurn(Mul(low-high, root))
		z[k], z[half-k] = Scale(even+odd, scale), Scale(Conj(even-odd), scale)
	}
}

// butterflies transforms z, which is in bit-reversed order, two stages at a time. The race detector would make it ten times slower.
//
//go:norace
func (p *Plan) butterflies(z []complex64) {
	span := 1
	if bits.Len(uint(len(z)))%2 == 0 {
		for i := 0; i < len(z); i += 2 {
			z[i], z[i+1] = z[i]+z[i+1], z[i]-z[i+1]
		}
		span = 2
	}
	for ; span < len(z); span *= 4 {
		stride := len(z) / (2 * span)
		for k := range span {
			once, twice := p.roots[k*stride], p.roots[2*k*stride]
			thrice := Mul(once, twice)
			for i := k; i < len(z); i += 4 * span {
				a, b, c, d := z[i], Mul(z[i+span], twice), Mul(z[i+2*span], once), Mul(z[i+3*span], thrice)
				a, b, c, d = a+b, a-b, c+d, quarterTurn(c-d)
				z[i], z[i+span], z[i+2*span], z[i+3*span] = a+c, b+d, a-c, b-d
			}
		}
	}
}

func quarterTurn(a complex64) complex64 { return complex(imag(a), -real(a)) }

// Mul is a*b, which Go itself would work out in double precision.
func Mul(a, b complex64) complex64 {
	return complex(real(a)*real(b)-imag(a)*imag(b), real(a)*imag(b)+imag(a)*real(b))
}

// Scale is a*factor.
func Scale(a complex64, factor float32) complex64 { return complex(real(a)*factor, imag(a)*factor) }

// Conj is the complex conjugate.
func Conj(a complex64) complex64 { return complex(real(a), -imag(a)) }

// Power is the square of the magnitude.
func Power(a complex64) float32 { return real(a)*real(a) + imag(a)*imag(a) }
