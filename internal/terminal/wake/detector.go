package wake

import (
	"cmp"
	"errors"
	"io/fs"
	"math"
	"slices"
	"time"

	"comstar/audio"
	"comstar/internal/terminal/wake/features"
	"comstar/internal/terminal/wake/tflite"
)

// These times are in frames.
const (
	// lag is how long after a word's end its model may fire.
	lag = int64(200 * time.Millisecond / audio.FrameTime)
	// rest keeps one saying of a word from counting twice.
	rest = int64(time.Second / audio.FrameTime)
	// echoWithin is how long after the speaker has said a word the microphone's model may fire at it.
	echoWithin = int64(800 * time.Millisecond / audio.FrameTime)
	// echoLead is how much sooner it may, and so how long a word waits while the speaker plays.
	echoLead = int64(100 * time.Millisecond / audio.FrameTime)
	// memory is how long a sound sways a model.
	memory = int64(2 * time.Second / audio.FrameTime)
)

// A Detection is what a frame has completed. Mostly it is zero.
type Detection struct {
	Wake  bool
	After int64 // the index of the first frame after the wake word
	Stop  bool  // someone said "stop" while the speaker played
}

// A Detector finds the wake word and "stop" with microWakeWord's models, unless the terminal itself said them.
type Detector struct {
	heard, played features.Frontend
	wake, stop    *word // stop is nil if the bridge was built without its model
	now           int64 // counts frames
	playedUntil   int64
	referenced    bool // a frame has come with what was played
}

// NewDetector takes the model and sensitivity of c, whatever its engine.
func NewDetector(c Config) (*Detector, error) {
	chosen, err := loadModel(c.model())
	if err != nil {
		return nil, err
	}
	d := &Detector{wake: newWord(chosen, cutoffFor(chosen.Micro.Cutoff, cmp.Or(c.Sensitivity, defaultSensitivity)))}
	stop, err := loadModel(stopModel)
	if err == nil {
		d.stop = newWord(stop, stop.Micro.Cutoff)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return d, nil
}

// cutoffFor scales the odds of the makers' cutoff.
func cutoffFor(makers, sensitivity float64) float64 {
	odds := makers / (1 - makers) * math.Pow(100, 0.3-sensitivity)
	return odds / (1 + odds)
}

// Add takes the microphone's next frame. It allocates nothing.
func (d *Detector) Add(frame *audio.Frame) (found Detection) {
	d.now++
	if frame.Own || frame.Played != nil {
		d.playedUntil = d.now + memory
	}
	d.referenced = d.referenced || frame.Played != nil
	if frame.Own && !d.referenced {
		return found // it cannot tell its own voice from a person's
	}
	playing := d.now < d.playedUntil // the models that only playback needs run on, until they have forgotten it
	var silence [len(frame.Samples)]int16
	played := cmp.Or(frame.Played, &silence)
	for at := 0; at < len(frame.Samples); at += features.Step {
		heard := d.heard.Add(frame.Samples[at:][:features.Step])
		d.wake.heard.add(heard)
		if !playing {
			continue
		}
		own := d.played.Add(played[at:][:features.Step])
		d.wake.played.add(own)
		if d.stop != nil {
			d.stop.heard.add(heard)
			d.stop.played.add(own)
		}
	}
	if d.wake.said(d.now, frame.Own) {
		found.Wake = true
		found.After = max(0, frame.Index+1-(d.now-d.wake.firedAt)-lag)
	}
	if d.stop != nil && playing && d.stop.said(d.now, frame.Own) {
		found.Stop = frame.Own && d.now >= d.wake.restUntil // straight after the wake word, "stop" begins a command
	}
	return found
}

// A word is one model, run on the microphone and on what the speaker plays.
type word struct {
	heard, played scorer
	cutoff        float64

	firedAt, dueAt, restUntil, echoUntil int64
}

func newWord(m model, cutoff float64) *word {
	return &word{heard: newScorer(m), played: newScorer(m), cutoff: cutoff}
}

// said is called once a frame.
func (w *word) said(now int64, own bool) bool {
	if w.played.score > w.cutoff/2 { // a room may make a word more alike than it was
		w.echoUntil = now + echoWithin
	}
	if w.heard.score > w.cutoff {
		if now >= w.restUntil {
			w.firedAt, w.dueAt = now, now
			if own {
				w.dueAt += echoLead
			}
		}
		w.restUntil = now + rest
	}
	return now == w.dueAt && now >= w.echoUntil
}

// A scorer averages a network's latest probabilities.
type scorer struct {
	network *tflite.Model
	filled  int
	latest  []float64
	score   float64
}

func newScorer(m model) scorer {
	network, _ := tflite.Load(m.network) // loadModel has tried it
	return scorer{network: network, latest: make([]float64, m.Micro.Window)}
}

func (s *scorer) add(bands []float64) {
	for _, value := range bands {
		s.network.Input.Set(s.filled, value)
		s.filled++
	}
	if s.filled < s.network.Input.Len() {
		return
	}
	s.filled = 0
	s.network.Run()
	s.latest = append(slices.Delete(s.latest, 0, 1), s.network.Output.Get(0))
	s.score = 0
	for _, probability := range s.latest {
		s.score += probability / float64(len(s.latest))
	}
}
