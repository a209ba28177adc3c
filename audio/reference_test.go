package audio

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/acoustic"
)

func toBytes(samples []int16) []byte {
	pcm, _ := binary.Append(nil, binary.NativeEndian, samples)
	return pcm
}

func TestTheReferenceKeepsWhatTheMicrophoneCanHear(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for hertz, want := range map[float64]float64{100: 1, 6500: 1, 9500: 0, 20000: 0} {
		tone := make([]int16, mixRate/10)
		for i := range tone {
			tone[i] = int16(10000 * math.Sqrt2 * math.Sin(2*math.Pi*hertz*float64(i)/mixRate))
		}
		var d decimator
		var out acoustic.Sound
		for len(tone) > 0 { // devices ask for any amount
			count := min(len(tone), random.IntN(decimation*frameSize+1))
			out, tone = append(out, d.convert(toBytes(tone[:count]))...), tone[count:]
		}
		gain := math.Pow(10, (out.Level()-acoustic.Sound{10000}.Level())/20)
		if math.Abs(gain-want) > 0.01 || len(out) != (mixRate/10-lowPassTaps)/decimation+1 {
			t.Errorf("%v Hz: %d samples with a gain of %.3f, want %v", hertz, len(out), gain, want)
		}
	}
}

// A bench is a speaker that plays noise into the microphone a frame later, under the test's clock.
type bench struct {
	mic     *mic
	speaker loopback
	random  *rand.Rand
	air     [frameSize]int16
}

func newBench() *bench {
	shared := &timeline{}
	b := &bench{mic: newMic(Config{}, shared), speaker: loopback{timeline: shared}, random: rand.New(rand.NewPCG(1, 2))}
	(&System{mic: b.mic}).Tap(0)
	return b
}

const benchLevel = -20

// run returns the last frame.
func (b *bench) run(length time.Duration, playing, hearing bool) Frame {
	for range length / FrameTime {
		noise := acoustic.Silence(FrameTime).PCM()
		if playing {
			noise = acoustic.Hiss(FrameTime, benchLevel, b.random).PCM()
			var played []int16
			for _, sample := range noise {
				played = append(played, slices.Repeat([]int16{sample}, decimation)...)
			}
			b.speaker.write(toBytes(played))
		}
		time.Sleep(FrameTime)
		if hearing {
			b.mic.tape.write(toBytes(b.air[:]))
		}
		copy(b.air[:], noise)
	}
	frame, _ := b.mic.tape.read(b.mic.tape.next - 1)
	return frame
}

func TestEchoIsCancelledAgainAfterADeviceStalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench()
		wantCancelled := func(when string) {
			frame := b.run(1200*time.Millisecond, true, true)
			if level := acoustic.FromPCM(frame.Samples[:]).Level(); level > benchLevel-10 || frame.Played == nil {
				t.Errorf("%s: the echo is at %.1f dB; played: %v", when, level, frame.Played != nil)
			}
		}
		wantCancelled("at first")
		b.run(time.Second, false, true)
		wantCancelled("after the speaker has stalled for longer than any echo's delay")
		b.run(time.Second, true, false)
		wantCancelled("after the microphone has lost a second")

		if old, _ := b.mic.tape.read(b.mic.tape.next - 1 - playedFrames); old.Played != nil {
			t.Error("an old frame keeps what was played")
		}
		if b.run(2*time.Second, false, true).Played != nil {
			t.Error("silence counts as played")
		}
	})
}
