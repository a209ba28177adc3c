package earshot

import (
	"math"
	"slices"
	"testing"

	"comstar/internal/dev/tworooms"
)

func TestOneUtteranceIsToldFromTwo(t *testing.T) {
	heard := tworooms.Voices(t, "turn on the kitchen lights", "turn on the bedroom lights")
	near, far := Measure(heard.Near), Measure(heard.Far)
	if !Same(near, far) || near.Clarity <= far.Clarity {
		t.Errorf("one utterance has the likeness %.1f, and the clarities %.1f and %.1f", likeness(near, far), near.Clarity, far.Clarity)
	}
	if longer := Measure(slices.Concat(heard.Far, make([]byte, 64000))); !Same(longer, near) {
		t.Errorf("with more after it, the likeness is %.1f", likeness(longer, near))
	}
	if one, other := Measure(heard.Crossed), Measure(heard.Other); Same(one, other) {
		t.Errorf("two people have the likeness %.1f", likeness(one, other))
	}
}

func TestSilenceIsLikeNothing(t *testing.T) {
	for _, size := range []int{0, 1, 2*frameSize*shortest - 1, 2 * frameSize * shortest, 64001} {
		if s := Measure(make([]byte, size)); Same(s, s) || math.IsNaN(s.Clarity) {
			t.Errorf("%d bytes have the likeness %v, and the clarity %v", size, likeness(s, s), s.Clarity)
		}
	}
}

func BenchmarkTwoRooms(b *testing.B) {
	heard := tworooms.Voices(b, "would you please turn on the lamp in the living room", "good night")
	for b.Loop() {
		Same(Measure(heard.Near), Measure(heard.Far))
	}
}
