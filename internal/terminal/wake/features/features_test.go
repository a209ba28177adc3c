package features

import (
	"math"
	"slices"
	"testing"
)

// tone gives the features after so many steps of a sine wave.
func tone(hz, amplitude float64, steps int) (bands []float64) {
	var f Frontend
	for step := range steps {
		var samples [Step]int16
		for i := range samples {
			samples[i] = int16(amplitude * math.Sin(2*math.Pi*hz*float64(step*Step+i)/rate))
		}
		bands = f.Add(samples[:])
	}
	return bands
}

func TestATonePeaksInItsMelBand(t *testing.T) {
	for hz, want := range map[float64]int{172: 0, 1000: 12, 3000: 26, 6631: 38} {
		bands := tone(hz, 300, 3)
		if got := slices.Index(bands, slices.Max(bands)); got != want {
			t.Errorf("%v Hz peaks in band %d, want %d", hz, got, want)
		}
	}
}

func TestWhatIsNotNewCountsForLittle(t *testing.T) {
	if early := tone(1000, 3000, 2); early != nil {
		t.Errorf("before a whole window: %v", early)
	}
	if silence := tone(1000, 0, 3); slices.Max(silence) != 0 {
		t.Errorf("silence gives %v", silence)
	}
	if fresh, hum := slices.Max(tone(1000, 3000, 3)), slices.Max(tone(1000, 3000, 300)); fresh < 20 || hum > 5 {
		t.Errorf("a tone gives %v at first, and %v after 3 s", fresh, hum)
	}
}
