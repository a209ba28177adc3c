// Package utterance finds where someone's speech begins and ends, in noise and beside other voices. Start at [New].
package utterance

import (
	"math"
	"time"

	"comstar/audio"
	"comstar/internal/terminal/vad"
)

const (
	// History is how many frames before From tell a Detector how loud the wake word was, and what else was being said.
	History = int64(5 * time.Second / audio.FrameTime)

	frameBytes = 2 * len(audio.Frame{}.Samples)
)

// Config describes one listening.
type Config struct {
	From      int64         // the first frame that may be kept
	AfterWord bool          // the wake word ends at about From
	Wait      time.Duration // from From, for speech to begin
	Max       time.Duration // from From, for all of it
}

// A Detector takes frames in order, from up to History before From.
type Detector struct {
	voice  *vad.Detector
	finder finder
	powers [5]float64 // of the latest frames, which make up about a syllable
	pcm    []byte     // all since From
}

// New loads the model, which takes a few milliseconds.
func New(config Config) (*Detector, error) {
	voice, err := vad.New()
	return &Detector{voice: voice, finder: finder{Config: config}}, err
}

// Add reports whether listening is over.
func (d *Detector) Add(frame audio.Frame) (done bool) {
	m := moment{chance: d.voice.Add(frame.Samples[:]), level: d.level(&frame), own: frame.Own}
	if frame.Index < d.finder.From {
		d.finder.before = append(d.finder.before, m)
		return false
	}
	d.pcm = frame.AppendPCM(d.pcm)
	return d.finder.add(m)
}

// Paused reports whether the speaker has stopped for the moment. PCM then stays the same, unless they go on.
func (d *Detector) Paused() bool { return d.finder.paused() }

// PCM is the speech so far, or nil if there was none. It must not be changed.
func (d *Detector) PCM() []byte {
	begin, end := d.finder.kept()
	if begin == end {
		return nil
	}
	return d.pcm[begin*frameBytes : end*frameBytes : end*frameBytes]
}

// level is in dB below full scale, over the latest frames, and without a microphone's DC offset.
func (d *Detector) level(frame *audio.Frame) float64 {
	var sum, squares float64
	for _, sample := range frame.Samples {
		sum += float64(sample)
		squares += float64(sample) * float64(sample)
	}
	size := float64(len(frame.Samples))
	copy(d.powers[1:], d.powers[:])
	d.powers[0] = max(0, squares-sum*sum/size) / size
	var mean float64
	for _, power := range d.powers {
		mean += power / float64(len(d.powers))
	}
	return 10 * math.Log10(mean/(32768*32768)+1e-12)
}
