package audio

import (
	"errors"
	"fmt"
	"math"
	"time"
)

const (
	minRate     = 8000
	maxDuration = 5 * time.Minute
)

// Sound is mono audio of at most five minutes.
type Sound struct {
	Samples []int16
	// Rate is in samples a second, 8000 to 48000.
	Rate int
	// Urgent plays through mute, at 60% or more. The setting is then restored.
	Urgent bool
}

func (s Sound) check() error {
	switch {
	case s.Rate < minRate || s.Rate > mixRate:
		return fmt.Errorf("sample rate %d is out of range; use %d to %d", s.Rate, minRate, mixRate)
	case len(s.Samples) == 0:
		return errors.New("the sound has no samples")
	case len(s.Samples) > s.Rate*int(maxDuration/time.Second):
		return fmt.Errorf("the sound lasts more than %v; play it in parts", maxDuration)
	}
	return nil
}

// Tone returns "ack" (two notes rising), "error" (two low notes falling) or
// "attention" (a chime of three).
func Tone(name string) (Sound, bool) {
	const ms = time.Millisecond
	switch name {
	case "ack":
		return melody(note{659.26, 80 * ms}, note{987.77, 140 * ms}), true
	case "error":
		return melody(note{440, 150 * ms}, note{349.23, 260 * ms}), true
	case "attention":
		return melody(note{783.99, 130 * ms}, note{1046.50, 130 * ms}, note{1318.51, 320 * ms}), true
	}
	return Sound{}, false
}

type note struct {
	hertz  float64
	length time.Duration
}

// melody strikes each note like a soft bell, from silence and back to it.
func melody(notes ...note) Sound {
	const (
		level    = 0.7 * math.MaxInt16
		overtone = 0.15
	)
	attack, release := float64(frames(6*time.Millisecond)), float64(frames(30*time.Millisecond))
	var samples []int16
	for i, n := range notes {
		if i > 0 {
			samples = append(samples, make([]int16, frames(15*time.Millisecond))...)
		}
		length := float64(frames(n.length))
		for at := 0.0; at < length; at++ {
			phase := 2 * math.Pi * n.hertz * at / mixRate
			envelope := ease(at/attack) * ease((length-1-at)/release) * math.Exp(-1.2*at/length)
			samples = append(samples, int16(level*envelope*(math.Sin(phase)+overtone*math.Sin(2*phase))))
		}
	}
	return Sound{Samples: samples, Rate: mixRate}
}

// ease rises smoothly from 0 at x = 0 to 1 at x = 1, and stays there.
func ease(x float64) float64 {
	x = min(x, 1)
	return x * x * (3 - 2*x)
}
