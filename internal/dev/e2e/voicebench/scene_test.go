//go:build voicebench

package voicebench

import (
	"math/rand/v2"
	"time"

	"comstar/audio"
	"comstar/internal/dev/acoustic"
)

const (
	// talker and floor are the person's level and the microphone's own hiss, in dB below full scale.
	talker, floor = -35, -75
	frameSize     = int(acoustic.Rate * audio.FrameTime / time.Second)
)

// A scene is what a terminal hears and plays. The release's probe decodes its exported fields.
type scene struct {
	Mic     []int16
	Playing []bool // by frame
	From    int64  // the frame at which listening begins
	played  []int16
	names   []string // that the recogniser may expect; the release takes only whole phrases
}

// A span is where someone speaks, in samples.
type span struct{ begin, end int }

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 17)) }

// say adds a recording's speech to the end of a track, at the talker's level, with a third of a second on either side.
func say(track, recording acoustic.Sound) (acoustic.Sound, span) {
	const margin = acoustic.Rate / 3
	begin, end := recording.Spoken()
	from, to := max(0, begin-margin), min(len(recording), end+margin)
	spoken := span{len(track) + begin - from, len(track) + end - from}
	return append(track, recording[from:to].Gain(talker-recording.SpeechLevel())...), spoken
}

// microphone hears a track, and noise 10 dB below the talker. The noise may be nil.
func microphone(track, noise acoustic.Sound, random *rand.Rand) []int16 {
	heard := acoustic.Mix(track, acoustic.Hiss(track.Duration(), floor, random))
	if noise != nil {
		heard = acoustic.Mix(heard, noise.Loop(random.IntN(len(noise)), len(track)).At(talker-10))
	}
	return heard.PCM()
}
