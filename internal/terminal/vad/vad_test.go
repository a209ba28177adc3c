package vad

import (
	"math"
	"slices"
	"testing"
)

// vowel swells and fades for 0.4 s at a rising pitch, and is then silent.
func vowel() []int16 {
	samples := make([]int16, 16*Chunk)
	for i := range samples {
		t, sum := float64(i)/16000, 0.0
		for k := 1.0; k <= 20; k++ {
			off := (k*130 - 600) / 200 // from the formant
			sum += math.Sin(2*math.Pi*k*(120*t+60*t*t)) / (1 + off*off)
		}
		samples[i] = int16(math.Round(sum * 3000 * max(0, math.Sin(math.Pi*t/0.4))))
	}
	return samples
}

func open(t testing.TB) *Detector {
	t.Helper()
	d, err := New()
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// The numbers are ONNX Runtime's, from silero-vad's silero_vad_16k_op15.onnx with the weights of its safetensors file.
func TestItAgreesWithTheMakersGraph(t *testing.T) {
	want := []float64{
		0.7554, 0.8828, 0.5639, 0.1067, 0.0564, 0.0460, 0.0171, 0.0083, 0.0114, 0.0120, 0.0109, 0.0187, 0.0205, 0.0163, 0.0023, 0.0016,
	}
	for _, size := range []int{Chunk, 320, 1} {
		d, taken := open(t), 0
		for samples := range slices.Chunk(vowel(), size) {
			got := d.Add(samples)
			taken += len(samples)
			if chunk := taken/Chunk - 1; chunk >= 0 && math.Abs(float64(got)-want[chunk]) > 0.0005 {
				t.Fatalf("%d samples at a time: chunk %d is %.4f, want %.4f", size, chunk, got, want[chunk])
			}
		}
	}
}

func BenchmarkChunk(b *testing.B) {
	d, samples := open(b), vowel()[:Chunk]
	for b.Loop() {
		d.Add(samples)
	}
}

func BenchmarkNew(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		open(b)
	}
}
