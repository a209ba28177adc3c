package acoustic

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func tone(hertz float64, d time.Duration) Sound {
	s := Silence(d)
	for i := range s {
		s[i] = float32(8000 * math.Sin(2*math.Pi*hertz*float64(i)/Rate))
	}
	return s
}

func TestARoomKeepsTheLevelAndDiesAwayInItsTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	path := Room(40*time.Millisecond, 500*time.Millisecond, 0, random)
	if got := Hiss(5*time.Second, -30, random).Through(path).Level(); math.Abs(got+30) > 0.5 {
		t.Errorf("hiss at -30 dB arrives at %.1f", got)
	}
	click := Mix(Sound{30000}, Silence(time.Second)).Through(path)
	if direct := click[Samples(40*time.Millisecond)]; math.Abs(float64(direct)-30000/math.Sqrt2) > 100 {
		t.Errorf("the direct sound is %v; want half the energy", direct)
	}
	at := func(d time.Duration) float64 { return click[Samples(d):Samples(d+50*time.Millisecond)].Level() }
	if fall := at(100*time.Millisecond) - at(350*time.Millisecond); math.Abs(fall-30) > 2 {
		t.Errorf("it falls by %.1f dB in half its RT60", fall)
	}
}

func TestDriftLowersAPitchByItsShare(t *testing.T) {
	want := tone(1000/(1+500e-6), time.Second)
	got := tone(1000, time.Second).Drift(500)
	if off := Mix(got, want.Gain(0).negated())[100:Rate-100].Level() - want.Level(); off > -50 {
		t.Errorf("the error is %.0f dB", off)
	}
}

func (s Sound) negated() Sound {
	for i := range s {
		s[i] = -s[i]
	}
	return s
}
