package wake

import (
	"cmp"
	"time"

	"comstar/audio"
	"comstar/internal/terminal/wake/features"
)

// These times are in frames.
const (
	// rest keeps one saying of a word from counting twice.
	rest = int64(time.Second / audio.FrameTime)
	// echoWithin is how long after the speaker has said a word the microphone's model may fire at it.
	echoWithin = int64(800 * time.Millisecond / audio.FrameTime)
	// memory is how long a sound sways a model.
	memory = int64(2 * time.Second / audio.FrameTime)
)

// stopSensitivity is low, because the model of so short a word takes many others for it.
const stopSensitivity = 0.25

// A Detection is what a frame has completed. Mostly it is zero.
type Detection struct {
	Wake  bool
	After int64 // the index of the first frame after the wake word
	Stop  bool  // someone said "stop" while the speaker played
}

// A Detector finds the wake word and "stop" with microWakeWord's models, unless the terminal itself said them.
type Detector struct {
	heard, played features.Frontend
	wake, stop    *word // either may be nil
	ending        ending
	now           int64 // counts frames
	playedUntil   int64
}

// NewDetector takes the model and sensitivity of c, whatever its engine.
func NewDetector(c Config) (*Detector, error) {
	chosen, err := loadModel(c.model())
	if err != nil {
		return nil, err
	}
	d := newStopDetector(stopModel)
	d.wake = newWord(chosen, cmp.Or(c.Sensitivity, defaultSensitivity))
	return d, nil
}

// newStopDetector serves beside the engines that spot the wake word themselves.
func newStopDetector(model string) *Detector {
	stop, err := loadModel(model)
	if err != nil {
		return &Detector{}
	}
	return &Detector{stop: newWord(stop, stopSensitivity)}
}

// HearsStop reports whether the bridge was built with the model of "stop".
func HearsStop() bool {
	_, err := loadModel(stopModel)
	return err == nil
}

// Add takes the microphone's next frame. It allocates nothing.
func (d *Detector) Add(frame *audio.Frame) (found Detection) {
	d.now++
	if frame.Own || frame.Played != nil {
		d.playedUntil = d.now + memory
	}
	playing := d.now < d.playedUntil // the models that only playback needs run on, until they have forgotten it
	if !playing && d.wake == nil {
		return found
	}
	var silence [len(frame.Samples)]int16
	played := cmp.Or(frame.Played, &silence)
	for at := 0; at < len(frame.Samples); at += features.Step {
		heard := d.heard.Add(frame.Samples[at:][:features.Step])
		var own []float64
		if playing {
			own = d.played.Add(played[at:][:features.Step])
			d.stop.add(heard, own)
		}
		d.wake.add(heard, own)
	}
	d.ending.add(frame)
	if d.wake.said(d.now) {
		found.Wake, found.After = true, max(0, frame.Index+1-d.ending.sinceWord())
	}
	if playing && d.stop.said(d.now) {
		found.Stop = frame.Own
	}
	return found
}
