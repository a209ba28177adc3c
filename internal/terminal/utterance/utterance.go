// Package utterance finds where speech begins and ends, by its energy above the room's.
package utterance

import (
	"math"
	"slices"
	"time"

	"comstar/audio"
)

const (
	// History is how many frames before From teach a Detector the room's noise.
	History = int64(3 * time.Second / audio.FrameTime)

	endQuiet = int(600 * time.Millisecond / audio.FrameTime)
	margin   = int(200 * time.Millisecond / audio.FrameTime) // kept on both sides
	shortest = int(120 * time.Millisecond / audio.FrameTime) // less is a click
	breath   = int(160 * time.Millisecond / audio.FrameTime) // a gap that does not part two sounds

	overNoise = 2   // 6 dB
	faintest  = 120 // about -49 dBFS
)

// A Detector takes frames in order. The terminal's own sound neither begins
// nor ends speech, and is kept only where speech runs on from it.
type Detector struct {
	From      int64 // the first frame that may be kept
	AfterWord bool  // what comes first may be the wake word's tail
	Wait, Max time.Duration

	levels  [History]float64
	seen    int
	smooth  float64
	kept    []audio.Frame
	elapsed time.Duration
	voiced  int // frames of speech
	quiet   int // frames since the last sound
	end     int // in kept, of the last speech
}

// Add reports whether listening is over.
func (d *Detector) Add(frame audio.Frame) (done bool) {
	loud := d.loud(frame)
	if frame.Index < d.From {
		return false
	}
	d.kept, d.elapsed = append(d.kept, frame), d.elapsed+audio.FrameTime
	switch {
	case !loud:
		d.quiet++
	case frame.Own || d.AfterWord && frame.Index < d.From+int64(margin):
		if d.voiced < shortest {
			d.quiet = 0
		}
	default:
		d.voiced, d.quiet, d.end = d.voiced+1, 0, len(d.kept)
	}
	switch {
	case d.elapsed >= d.Max:
		return true
	case d.voiced >= shortest:
		return d.quiet >= endQuiet
	case d.quiet > breath:
		d.voiced, d.kept = 0, d.kept[max(0, len(d.kept)-margin):]
	}
	return d.voiced == 0 && d.elapsed >= d.Wait
}

// loud takes the room's noise to be its quietest moment of late.
func (d *Detector) loud(frame audio.Frame) bool {
	var sum, squares float64
	for _, sample := range frame.Samples {
		sum, squares = sum+float64(sample), squares+float64(sample)*float64(sample)
	}
	size := float64(len(frame.Samples))
	level := math.Sqrt(max(0, squares-sum*sum/size) / size) // without a microphone's DC offset
	d.smooth += (level - d.smooth) / float64(min(d.seen+1, 4))
	d.levels[d.seen%len(d.levels)] = d.smooth
	d.seen++
	return level > max(faintest, overNoise*slices.Min(d.levels[:min(d.seen, len(d.levels))]))
}

// PCM is the speech, or nil if there was none.
func (d *Detector) PCM() (pcm []byte) {
	if d.voiced < shortest {
		return nil
	}
	for _, frame := range d.kept[:min(len(d.kept), d.end+margin)] {
		pcm = frame.AppendPCM(pcm)
	}
	return pcm
}
