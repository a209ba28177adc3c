package features

import (
	"math"
	"math/bits"
	"math/cmplx"
)

const (
	fftBits = 9
	fftSize = 1 << fftBits
)

var twiddles = func() (roots [fftSize / 2]complex128) {
	for i := range roots {
		roots[i] = cmplx.Rect(1, -2*math.Pi*float64(i)/fftSize)
	}
	return roots
}()

// transform is the discrete Fourier transform, in place.
func transform(x *[fftSize]complex128) {
	for i := range x {
		if j := int(bits.Reverse16(uint16(i)) >> (16 - fftBits)); i < j {
			x[i], x[j] = x[j], x[i]
		}
	}
	for half := 1; half < fftSize; half *= 2 {
		for k := range half {
			twiddle := twiddles[k*fftSize/(2*half)]
			for i := k; i < fftSize; i += 2 * half {
				odd := x[i+half] * twiddle
				x[i], x[i+half] = x[i]+odd, x[i]-odd
			}
		}
	}
}
