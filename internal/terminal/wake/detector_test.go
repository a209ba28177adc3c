package wake

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"comstar/audio"
	"comstar/internal/dev/acoustic"
	"comstar/internal/dev/pulsetest"
)

const frameSize = len(audio.Frame{}.Samples)

// spoken is text between two silences of a second.
func spoken(t testing.TB, voice, text string) acoustic.Sound {
	pause := acoustic.Silence(time.Second)
	return slices.Concat(pause, acoustic.FromPCM(pulsetest.Speech(t, voice, text)), pause)
}

// framesOf takes what the microphone hears, and what the speaker plays meanwhile, which may be shorter.
func framesOf(heard, played acoustic.Sound) (all []audio.Frame) {
	for samples := range slices.Chunk(heard.PCM(), frameSize) {
		frame := audio.Frame{Index: int64(len(all))}
		copy(frame.Samples[:], samples)
		if len(played) >= frameSize {
			frame.Own, frame.Played = true, (*[frameSize]int16)(played[:frameSize].PCM())
			played = played[frameSize:]
		}
		all = append(all, frame)
	}
	return all
}

func detector(t testing.TB, c Config) *Detector {
	d, err := NewDetector(c)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func detect(d *Detector, heard, played acoustic.Sound) (wakes, stops int) {
	for _, frame := range framesOf(heard, played) {
		if found := d.Add(&frame); found.Wake {
			wakes++
		} else if found.Stop {
			stops++
		}
	}
	return wakes, stops
}

func TestEachModelWakesOnceAtItsOwnWord(t *testing.T) {
	t.Parallel()
	for i, model := range builtIn {
		c, other := Config{Model: model}, Config{Model: builtIn[(i+1)%len(builtIn)]}
		own := spoken(t, "awb", c.Name())
		if wakes, _ := detect(detector(t, c), own, nil); wakes != 1 {
			t.Errorf("%s woke %d times", model, wakes)
		}
		if wakes, _ := detect(detector(t, other), own, nil); wakes != 0 {
			t.Errorf("%s woke at %q", other.Model, c.Name())
		}
	}
}

// ends returns where the spotter finds the wake word to end.
func ends(t *testing.T, c Config, sound acoustic.Sound) (found []int64) {
	s := Spotter{Config: c, Read: frames(sound.PCM()), State: func(error) {}, Heard: func(after int64) { found = append(found, after) }}
	if err := s.runMicro(t.Context()); !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return found
}

// A recogniser would make a word of the wake word's tail, and lose one with the command's head.
func TestTheWordIsCutFromTheCommand(t *testing.T) {
	t.Parallel()
	const pause = acoustic.Rate / 6
	for _, c := range []Config{{}, {Model: "alexa"}} {
		for _, voice := range []string{"rms", "slt"} {
			word, command := spoken(t, voice, c.Name()), spoken(t, voice, "lights off")
			_, end := word.Spoken()
			begin, _ := command.Spoken()
			found := ends(t, c, slices.Concat(word[:end+pause], command[begin:]))
			if len(found) != 1 || int(found[0]) < end/frameSize-2 || int(found[0]) > (end+pause)/frameSize {
				t.Errorf("%s ends %q at frame %d, and it was found at %v", voice, c.Name(), end/frameSize, found)
			}
		}
	}
}

func TestOnlyAPersonWakesItWhileItPlays(t *testing.T) {
	t.Parallel()
	word := spoken(t, "rms", "okay nabu")
	for _, delay := range []time.Duration{0, 500 * time.Millisecond} {
		echo := word.Through(acoustic.Room(delay, 200*time.Millisecond, 10, rand.New(rand.NewPCG(1, 2))))
		if wakes, _ := detect(detector(t, Config{}), echo, word); wakes != 0 {
			t.Errorf("its own word woke it, %v late", delay)
		}
		if wakes, _ := detect(detector(t, Config{}), echo, spoken(t, "slt", "it will rain today")); wakes != 1 {
			t.Errorf("a person woke it %d times while it spoke", wakes)
		}
	}
	if wakes, _ := detect(detector(t, Config{}), slices.Concat(word, word), word[:len(word)-acoustic.Rate]); wakes != 1 {
		t.Errorf("a person who repeated its word woke it %d times", wakes)
	}
}

// Not every build has the model of "stop", so "alexa" takes its place.
func TestStopCountsOnlyFromAPersonWhileItPlays(t *testing.T) {
	t.Parallel()
	stop, answer := spoken(t, "rms", "alexa"), spoken(t, "slt", "it will rain all day today")
	for name, c := range map[string]struct {
		heard, played acoustic.Sound
		stops         int
	}{
		"during an answer":  {stop, answer, 1},
		"in silence":        {stop, nil, 0},
		"just after one":    {stop, answer[:acoustic.Rate], 0},
		"in its own answer": {stop, stop, 0},
	} {
		d := detector(t, Config{})
		d.stop = detector(t, Config{Model: "alexa"}).wake
		if _, stops := detect(d, c.heard, c.played); stops != c.stops {
			t.Errorf("%s: %d stops, want %d", name, stops, c.stops)
		}
	}
}

// pocketsphinx and a Wyoming server both take their sound from feed.
func TestStopIsHeardBesideAnotherEngine(t *testing.T) {
	t.Parallel()
	word := spoken(t, "rms", "alexa")
	answer := spoken(t, "slt", "it will rain all day today")[:len(word)]
	for model, want := range map[string]int{"alexa": 1, "not_in_this_build": 0} {
		queue := framesOf(slices.Concat(word, word), answer)
		var stops, sent int
		s := Spotter{stopModel: model, Stopped: func() { stops++ }, Read: func(context.Context) (frame audio.Frame, _ error) {
			if len(queue) == 0 {
				return frame, io.EOF
			}
			frame, queue = queue[0], queue[1:]
			return frame, nil
		}}
		quiet := len(queue) - len(answer)/frameSize
		err := s.feed(t.Context(), func() {}, func(int64, []byte) error { sent++; return nil })
		if !errors.Is(err, io.EOF) || stops != want || sent != quiet {
			t.Errorf("%s: %d stops, want %d; the engine got %d frames, want %d; %v", model, stops, want, sent, quiet, err)
		}
	}
}

func TestSensitivityDecidesADoubtfulWord(t *testing.T) {
	t.Parallel()
	word := spoken(t, "slt", "okay nabu")
	for sensitivity, want := range map[float64]int{0.01: 0, 0.5: 1, 1: 1} {
		if wakes, _ := detect(detector(t, Config{Sensitivity: sensitivity}), word, nil); wakes != want {
			t.Errorf("at %v it woke %d times", sensitivity, wakes)
		}
	}
}

// busyFrame keeps every model running.
func busyFrame() *audio.Frame {
	noise := acoustic.Hiss(audio.FrameTime, -30, rand.New(rand.NewPCG(1, 2)))
	return &framesOf(noise, noise)[0]
}

func TestADetectorAllocatesNothing(t *testing.T) {
	d, frame := detector(t, Config{}), busyFrame()
	if count := testing.AllocsPerRun(1, func() {
		for range 10 {
			d.Add(frame)
		}
	}); count != 0 {
		t.Errorf("%v allocations in ten frames", count)
	}
}

func BenchmarkDetector(b *testing.B) {
	for name, frame := range map[string]*audio.Frame{"idle": {Samples: busyFrame().Samples}, "playing": busyFrame()} {
		b.Run(name, func(b *testing.B) {
			d := detector(b, Config{})
			for b.Loop() {
				d.Add(frame)
			}
			b.ReportMetric(100*b.Elapsed().Seconds()/float64(b.N)/audio.FrameTime.Seconds(), "%core")
		})
	}
}
