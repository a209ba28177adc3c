//go:build measure

package wake

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/pulsetest"
)

const rate = pulsetest.SpeechRate

func voices() []string { return []string{"awb", "kal16", "rms", "slt"} }

func measured() (c Config) {
	c.Sensitivity, _ = strconv.ParseFloat(os.Getenv("SENSITIVITY"), 64) // unset is the default
	return c
}

// TestMeasureHits says the wake word at five speeds, with and without a command, in white noise.
func TestMeasureHits(t *testing.T) {
	var clips [][]int16
	for _, voice := range voices() {
		for _, text := range []string{"hey comstar", "hey comstar turn on the kitchen lights"} {
			speech := pulsetest.Speech(t, voice, text)
			for _, speed := range []float64{0.9, 0.95, 1, 1.05, 1.1} {
				clips = append(clips, replay(speech, speed))
			}
		}
	}
	for _, snr := range []float64{50, 20, 10, 5} {
		random := rand.New(rand.NewPCG(1, 2))
		sound := make([]int16, 3*rate)
		var starts []int
		for _, clip := range clips {
			starts = append(starts, len(sound))
			sound = append(append(sound, clip...), make([]int16, 3*rate/2)...)
		}
		for i := range sound {
			sound[i] += int16(random.NormFloat64() * level / math.Pow(10, snr/20))
		}
		ends := map[int]int{}
		for _, after := range spot(t, measured(), sound) {
			at := int(after) * rate / 50
			clip, _ := slices.BinarySearch(starts, at)
			ends[clip-1] = (at - starts[max(clip-1, 0)]) * 1000 / rate
		}
		t.Logf("%v dB: %d of %d; each word's end in ms: %v", snr, len(ends), len(clips), ends)
	}
}

const level = 1500 // of every clip, as a root mean square

func replay(speech []int16, speed float64) (out []int16) {
	var power float64
	for _, sample := range speech {
		power += float64(sample) * float64(sample) / float64(len(speech))
	}
	for at := 0.0; int(at)+1 < len(speech); at += speed {
		whole, part := math.Modf(at)
		sample := float64(speech[int(whole)])*(1-part) + float64(speech[int(whole)+1])*part
		out = append(out, int16(sample*level/math.Sqrt(power)))
	}
	return out
}

// TestMeasureFalseWakes reads out an hour of Debian's licence texts.
func TestMeasureFalseWakes(t *testing.T) {
	var words []string
	for _, name := range []string{"GPL-3", "Apache-2.0", "GFDL-1.3", "MPL-2.0"} {
		text, err := os.ReadFile("/usr/share/common-licenses/" + name)
		if err != nil {
			t.Fatal(err)
		}
		words = append(words, strings.Fields(string(text))...)
	}
	var length time.Duration
	var wakes, turn int
	for part := range slices.Chunk(words, 600) {
		var sound []int16
		for passage := range slices.Chunk(part, 25) {
			turn++
			sound = append(sound, pulsetest.Speech(t, voices()[turn%4], strings.Join(passage, " "))...)
			sound = append(sound, make([]int16, rate/2)...)
		}
		wakes += len(spot(t, measured(), sound))
		length += time.Duration(len(sound)) * time.Second / rate
		fmt.Printf("%d false wakes in %v\n", wakes, length.Round(time.Second))
		if length >= time.Hour {
			return
		}
	}
}
