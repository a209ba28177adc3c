package utterance

import (
	"time"

	"comstar/audio"
)

// Lengths, in frames.
const (
	second = int(time.Second / audio.FrameTime)

	hangover  = 800 * second / 1000 // a shorter gap is a breath
	leadIn    = 300 * second / 1000 // kept before the speech
	leadOut   = 240 * second / 1000 // kept after it; so long a gap is a pause
	shortest  = 120 * second / 1000 // less is a click
	monologue = 8 * second          // few requests are so long

	wakeWord = 2 * second          // the longest that one takes, with the delay in spotting it
	wordTail = 200 * second / 1000 // of the wake word, after From
	echoTail = 300 * second / 1000 // of what the terminal was saying, after From
	cueTime  = second              // of the listening tone and its echo
)

// The model's chance at which speech begins, and below which it has ended.
const begins, ends = 0.7, 0.5

// Levels, in dB.
const (
	standsOut = 4.0  // a person's loudest over the background's, for the two to be told apart
	overTalk  = 2.0  // how far above the background's loudest a sound is the person's
	softest   = 25.0 // how far under their loudest a sound can still be theirs
	surely    = 6.0  // and how far under it one always is
)

const silent = -120.0

// A moment is what is known of one frame.
type moment struct {
	chance float32 // that it is speech
	level  float64
	own    bool
	speech bool // by chance, with hysteresis
}

// A span is the frames from begin up to end, counted from From.
type span struct{ begin, end int }

// A finder decides which moments are the speech of the person who addresses the terminal.
// It tells them from a television by being louder than the speech that went before.
type finder struct {
	Config
	before, since []moment // From

	background float64 // the loudest speech before the wake word
	word       float64 // the wake word's loudest
	loudest    float64 // of the speech since
	ignored    int     // how many frames after From may be the end of an earlier sound
	speech     span    // empty until there is some
}

func (f *finder) add(m moment) (done bool) {
	if len(f.since) == 0 {
		f.readHistory()
	}
	at := len(f.since)
	m.speech = m.chance >= begins || m.chance >= ends && at > 0 && f.since[at-1].speech
	f.since = append(f.since, m)
	if m.speech && at >= f.ignored && (!m.own || at >= cueTime) {
		f.loudest = max(f.loudest, m.level)
	}
	f.speech = f.find()

	elapsed := time.Duration(len(f.since)) * audio.FrameTime
	switch {
	case elapsed >= f.Max:
		return true
	case f.speech == span{}:
		return elapsed >= f.Wait && (!m.speech || elapsed >= f.Wait+time.Duration(shortest)*audio.FrameTime)
	case len(f.since)-f.speech.end >= f.patience():
		return !m.speech || m.level < f.gate() || len(f.since)-f.speech.end >= f.patience()+shortest // it may be a word beginning
	case elapsed >= f.Wait && f.speech.end >= monologue && f.onlyBackground():
		f.speech = span{}
		return true
	}
	return false
}

func (f *finder) readHistory() {
	f.background, f.word, f.loudest = silent, silent, silent
	wordBegins := len(f.before)
	if f.AfterWord {
		wordBegins -= wakeWord
		f.ignored = wordTail
	}
	for at, m := range f.before {
		switch {
		case m.chance < begins || m.own:
		case at < wordBegins:
			f.background = max(f.background, m.level)
		default:
			f.word = max(f.word, m.level)
		}
	}
	if len(f.before) > 0 && f.before[len(f.before)-1].own {
		f.ignored += echoTail
	}
}

func (f *finder) overBackground(level float64) bool { return level >= f.background+standsOut }

// patience is the gap that ends the speech. It is longer while all since the wake word sounds like the background,
// which is either a television or someone who raised their voice for that word alone.
func (f *finder) patience() int {
	if f.overBackground(f.word) && !f.overBackground(f.loudest) {
		return 2 * hangover
	}
	return hangover
}

// onlyBackground reports whether the voice that was there before has just talked on. One that is as loud as the
// wake word may be the person's own.
func (f *finder) onlyBackground() bool {
	return !f.overBackground(f.loudest) && f.speech.begin < f.patience() && (!f.AfterWord || f.overBackground(f.word))
}

// gate is the level under which speech is someone else's. The background counts only if the person stands out from it,
// since it may have been that same person.
func (f *finder) gate() float64 {
	if !f.overBackground(f.loudest) {
		return f.loudest - softest
	}
	return min(max(f.background+overTalk, f.loudest-softest), f.loudest-surely)
}

// find looks at it all afresh, since a louder voice shows that what came before it was background.
func (f *finder) find() (found span) {
	gate, count := f.gate(), 0
	var burst span // of speech with no pause in it
	for at := f.ignored; at < len(f.since); at++ {
		if m := f.since[at]; !m.speech || m.level < gate {
			continue
		}
		if count == 0 || at-burst.end > leadOut {
			burst.begin, count = at, 0
		}
		burst.end, count = at+1, count+1
		if count < shortest {
			continue
		}
		if found == (span{}) {
			found.begin = burst.begin
		}
		found.end = burst.end
	}
	return found
}

func (f *finder) paused() bool { return f.speech != span{} && len(f.since) >= f.keptEnd() }

// kept is the speech with its margins. They take in any softer speech that adjoins it.
func (f *finder) kept() (begin, end int) {
	if f.speech == (span{}) {
		return 0, 0
	}
	begin = f.speech.begin
	earliest := max(0, begin-hangover)
	if f.AfterWord {
		earliest = max(earliest, wordTail) // or the word's end would bring in the tone that follows it
	}
	for at := begin - 1; at >= earliest; at-- {
		if f.since[at].speech {
			begin = at
		}
	}
	return max(0, begin-leadIn), min(f.keptEnd(), len(f.since))
}

func (f *finder) keptEnd() int {
	end, latest := f.speech.end, f.speech.end+hangover
	for at := end; at < min(latest, len(f.since)); at++ {
		if f.since[at].speech {
			end = at + 1
		}
	}
	return min(end+leadOut, latest)
}
