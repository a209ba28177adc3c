// Package tworooms simulates what two terminals record of people who speak near one of them.
package tworooms

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"comstar/internal/dev/acoustic"
	"comstar/internal/dev/pulsetest"
)

// Recordings are terminal.Heard's PCM.
type Recordings struct {
	Near, Far []byte // the first person alone, in their room and in the next
	// Both at once: in the first one's room, and in the second one's.
	Crossed, Other []byte
}

// Record has the far room 12 dB fainter and mostly reverberation. The noise is 10 dB below the speech in the near room, and 7 in the far.
func Record(first, second, noise acoustic.Sound, random *rand.Rand) Recordings {
	const ms, level = time.Millisecond, -26
	padded := func(s acoustic.Sound) acoustic.Sound {
		begin, end := s.Spoken()
		return slices.Concat(acoustic.Silence(350*ms), s[begin:end].At(level), acoustic.Silence(400*ms))
	}
	rooms := func(s acoustic.Sound) (near, far acoustic.Sound) {
		return s.Through(acoustic.Room(3*ms, 400*ms, 3, random)), s.Through(acoustic.Room(20*ms, 600*ms, -10, random)).Gain(-12)
	}
	record := func(s acoustic.Sound, below float64) []byte {
		s = acoustic.Mix(s, noise.Loop(random.IntN(len(noise)), len(s)).At(level-below))
		slack := acoustic.Samples(150 * ms) // no two terminals begin and end together
		pcm, _ := binary.Append(nil, binary.LittleEndian, s[random.IntN(slack):len(s)-random.IntN(slack)].PCM())
		return pcm
	}
	near, far := rooms(padded(first))
	otherNear, otherFar := rooms(padded(second))
	return Recordings{
		Near: record(near, 10), Far: record(far, 19),
		Crossed: record(acoustic.Mix(near, otherFar), 20), Other: record(acoustic.Mix(otherNear, far), 20),
	}
}

// Voices is Record for two of flite's, in hiss.
func Voices(t testing.TB, first, second string) Recordings {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	one, other := acoustic.FromPCM(pulsetest.Speech(t, "rms", first)), acoustic.FromPCM(pulsetest.Speech(t, "awb", second))
	return Record(one, other, acoustic.Hiss(time.Second*5, -30, random), random)
}
