package fft

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"
)

func TestAgreesWithTheDefinitionAndInverts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for length := 8; length <= 512; length *= 2 {
		signal, back, spectrum := make([]float32, length), make([]float32, length), make([]complex64, length/2+1)
		for i := range signal {
			signal[i] = float32(random.NormFloat64())
		}
		plan := New(length)
		plan.Forward(spectrum, signal)
		for k, got := range spectrum {
			var want complex128
			for i, sample := range signal {
				want += cmplx.Rect(float64(sample), -2*math.Pi*float64(i*k)/float64(length))
			}
			if cmplx.Abs(complex128(got)-want) > 1e-4 {
				t.Fatalf("bin %d of %d is %v, want %v", k, length, got, want)
			}
		}
		plan.Inverse(back, spectrum)
		for i := range signal {
			if math.Abs(float64(back[i]-signal[i])) > 1e-5 {
				t.Fatalf("sample %d of %d came back as %v, want %v", i, length, back[i], signal[i])
			}
		}
	}
}

func BenchmarkForward1024(b *testing.B) {
	plan, signal, spectrum := New(1024), make([]float32, 1024), make([]complex64, 513)
	for b.Loop() {
		plan.Forward(spectrum, signal)
	}
}
