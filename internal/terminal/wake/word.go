package wake

import (
	"math"
	"slices"

	"comstar/internal/terminal/wake/features"
	"comstar/internal/terminal/wake/tflite"
)

// A word holds a model's probability up for longer than a chance likeness does. So a score is the mean over three times
// the makers' usual window, and the cutoff is lower than theirs to match. Both were chosen on recordings of "alexa".
const (
	scoreSteps  = 45 // of the features, 10 ms each
	cutoffShare = 2.0 / 3
)

// A word is one model, run on the microphone and on what the speaker plays. A nil one is never said.
type word struct {
	heard, played        scorer
	cutoff               float64
	restUntil, echoUntil int64
}

func newWord(m model, sensitivity float64) *word {
	return &word{heard: newScorer(m), played: newScorer(m), cutoff: cutoffFor(m.Micro.Cutoff, sensitivity)}
}

// cutoffFor scales the odds of the usual cutoff, by up to four either way.
func cutoffFor(makers, sensitivity float64) float64 {
	usual := makers * cutoffShare
	odds := usual / (1 - usual) * math.Pow(16, defaultSensitivity-sensitivity)
	return odds / (1 + odds)
}

// add takes the features of one step, from the microphone and the speaker. Either may be nil.
func (w *word) add(heard, played []float64) {
	if w != nil {
		w.heard.add(heard)
		w.played.add(played)
	}
}

// said is called once a frame.
func (w *word) said(now int64) bool {
	if w == nil {
		return false
	}
	if w.played.score > w.cutoff/2 { // a room may make a word more alike than it was
		w.echoUntil = now + echoWithin
	}
	if w.heard.score > w.cutoff {
		fresh := now >= w.restUntil
		w.restUntil = now + rest
		return fresh && now >= w.echoUntil
	}
	return false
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
	stepsARun := network.Input.Len() / features.Bands
	return scorer{network: network, latest: make([]float64, max(m.Micro.Window, scoreSteps/stepsARun))}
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
