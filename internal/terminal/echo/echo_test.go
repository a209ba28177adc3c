package echo

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"comstar/internal/dev/acoustic"
	"comstar/internal/dev/pulsetest"
)

// These levels are in dB below full scale.
const speakerLevel, talkerLevel, hissLevel = -20, -35, -75

// tolerated is 18 dB below the echo, from a canceller that has had only seconds to learn.
const tolerated = talkerLevel - 3

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// reply lasts for so many seconds, up to five.
func reply(t testing.TB, seconds int) acoustic.Sound {
	const text = "Tomorrow will be cloudy with showers in the morning and a fresh wind from the west, turning brighter later in the day"
	return acoustic.FromPCM(pulsetest.Speech(t, "slt", text)).Loop(Rate/5, seconds*Rate).At(speakerLevel)
}

// talker says a word in the last of so many seconds.
func talker(t testing.TB, seconds int) acoustic.Sound {
	word := acoustic.FromPCM(pulsetest.Speech(t, "rms", "kitchen lights")).Loop(Rate/5, Rate).At(talkerLevel)
	length := time.Duration(seconds) * time.Second
	return acoustic.Mix(acoustic.Hiss(length, hissLevel, seeded()), slices.Concat(acoustic.Silence(length-time.Second), word))
}

func room(delay time.Duration) acoustic.Sound {
	return acoustic.Room(delay, 250*time.Millisecond, 0, seeded())
}

// left is the level of what the canceller gets wrong in the talker's second: echo that stays, and voice that goes.
func left(voice, echo, played acoustic.Sound) float64 {
	out := Cancel(acoustic.Mix(voice, echo[:len(voice)]).PCM(), played.PCM())
	wrong := acoustic.FromPCM(out)
	for i, sample := range voice {
		wrong[i] -= sample
	}
	return wrong[len(wrong)-Rate:].Level()
}

func TestTheTalkerIsHeardOverTheSpeaker(t *testing.T) {
	const change = 2 * Rate
	played, voice, near := reply(t, 4), talker(t, 4), room(40*time.Millisecond)
	for name, echo := range map[string]acoustic.Sound{
		"drift and distortion":   played.Distort().Through(near).Drift(200),
		"the longest delay":      played.Through(room((MaxDelay - 100) * time.Second / Rate)),
		"an underrun":            slices.Concat(played[:change], acoustic.Silence(70*time.Millisecond), played[change:]).Through(near),
		"the volume turned up":   slices.Concat(played[:change].Gain(-10), played[change:]).Through(near),
		"the speaker turned off": slices.Concat(played[:change], acoustic.Silence(2*time.Second)).Through(near),
	} {
		if level := left(voice, echo, played); level > tolerated {
			t.Errorf("%s: what is left is at %.1f dB, and the talker at %d", name, level, talkerLevel)
		}
	}
}

func TestAnEchoBeforeItsPlaceIsFound(t *testing.T) {
	played := reply(t, 4)
	if level := left(talker(t, 3), played[Rate/20:].Through(room(0)), played); level > tolerated {
		t.Errorf("what is left is at %.1f dB", level)
	}
}

func TestTheRoomIsRememberedFromOneSoundToTheNext(t *testing.T) {
	first, next := acoustic.Hiss(2*time.Second, speakerLevel, rand.New(rand.NewPCG(3, 4))), reply(t, 2)[:Rate*3/2]
	played := slices.Concat(first, acoustic.Silence(1500*time.Millisecond), next)
	later := slices.Concat(first, acoustic.Silence(1537*time.Millisecond), next) // a device starts with another delay each time
	if level := left(talker(t, 5), later.Through(room(40*time.Millisecond)), played); level > tolerated {
		t.Errorf("half a second into the second sound, what is left is at %.1f dB", level)
	}
}

func TestBeepsDoNotSpoilWhatWasLearnt(t *testing.T) {
	beeps := acoustic.Silence(2 * time.Second)
	for i := range beeps {
		beeps[i] = float32(8000 * math.Sin(float64(i)*0.35) * max(0, math.Sin(float64(i)/800)))
	}
	speech := reply(t, 4)
	played := slices.Concat(speech[:2*Rate], beeps, speech[3*Rate:])
	if level := left(talker(t, 5), played.Through(room(40*time.Millisecond)), played); level > tolerated {
		t.Errorf("what is left is at %.1f dB", level)
	}
}

func TestAMicrophoneWithNoEchoIsLeftAsItIs(t *testing.T) {
	heard := slices.Concat(talker(t, 1), talker(t, 2)).PCM()
	if !slices.Equal(Cancel(heard, reply(t, 3).PCM()), heard) {
		t.Error("it was changed")
	}
}

// run plays a second of noise into the microphone, a frame late.
func run(c *Canceller) (last [FrameSize]int16) {
	for noise := range slices.Chunk(acoustic.Hiss(time.Second, speakerLevel, seeded()), FrameSize) {
		var heard frame
		c.ref.Write(c.at, noise)
		c.ref.read(heard[:], c.at-FrameSize)
		last = [FrameSize]int16(acoustic.Sound(heard[:]).PCM())
		c.Cancel(&last)
	}
	return last
}

func TestADivergedFilterStartsAgain(t *testing.T) {
	c := NewCanceller(&Reference{})
	run(c)
	c.path.filter.weights[0][9] = complex(float32(math.NaN()), 0)
	last := run(c)
	if level := acoustic.FromPCM(last[:]).Level(); level > speakerLevel-15 || c.balance.diverged() {
		t.Errorf("what is left is at %.1f dB, with a balance of %v", level, c.balance)
	}
}

func TestSilenceCostsNothingAndKeepsNoSound(t *testing.T) {
	c := NewCanceller(&Reference{})
	samples := [FrameSize]int16{1, 2, 3}
	if c.Cancel(&samples); c.search != nil || c.ref.ring != nil || c.Played() != nil {
		t.Error("it went to work before any sound")
	}
	if run(c); c.Played() == nil {
		t.Error("it does not say what was played")
	}
	for range ringing/FrameSize + 2 {
		c.Cancel(&[FrameSize]int16{1, 2, 3})
	}
	if !c.idle || c.Played() != nil || c.heard != [heardSize]float32{} || c.path.residual != (frame{}) {
		t.Error("it is still at work after the sound, or keeps what it heard")
	}
}

// BenchmarkCancel gives the share of a core, and all the memory that a Canceller takes.
func BenchmarkCancel(b *testing.B) {
	played := reply(b, 5).Loop(0, 30*Rate)
	heard, reference := played.Through(room(40*time.Millisecond)).Drift(50).PCM(), played.PCM()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for b.Loop() {
		Cancel(heard, reference)
	}
	runtime.ReadMemStats(&after)
	b.ReportMetric(100*b.Elapsed().Seconds()/float64(b.N)/played.Duration().Seconds(), "%core")
	b.ReportMetric(float64(int(after.TotalAlloc-before.TotalAlloc)/b.N-2*len(heard))/1024, "KiB")
}
