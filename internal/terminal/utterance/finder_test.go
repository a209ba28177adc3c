package utterance

import (
	"testing"
	"time"

	"comstar/audio"
)

type stretch struct {
	ms int
	moment
}

func gap(ms int) stretch                  { return stretch{ms, moment{level: -70}} }
func voice(ms int, level float64) stretch { return stretch{ms, moment{chance: 1, level: level}} }
func person(ms int) stretch               { return voice(ms, -30) }
func television(ms int) stretch           { return voice(ms, -40) }
func own(ms int) stretch                  { return stretch{ms, moment{chance: 1, level: -10, own: true}} }

func moments(stretches ...stretch) (all []moment) {
	for _, s := range stretches {
		for range time.Duration(s.ms) * time.Millisecond / audio.FrameTime {
			all = append(all, s.moment)
		}
	}
	return all
}

func TestWhereSpeechBeginsAndEnds(t *testing.T) {
	type sound = []stretch
	type outcome struct{ begin, end, done int } // in ms
	overTelevision := sound{television(4000), person(800)}
	for name, c := range map[string]struct {
		afterWord     bool
		before, since sound
		want          outcome
	}{
		"silence":                         {want: outcome{done: 3000}},
		"a loud noise":                    {since: sound{{9000, moment{chance: 0.4, level: -10}}}, want: outcome{done: 3000}},
		"clicks":                          {since: sound{person(100), gap(300), person(100)}, want: outcome{done: 3000}},
		"a word, with margins":            {since: sound{gap(1000), person(400)}, want: outcome{700, 1640, 2200}},
		"a breath":                        {since: sound{person(400), gap(780), person(400)}, want: outcome{0, 1820, 2380}},
		"a word after the end":            {since: sound{person(400), gap(800), person(400)}, want: outcome{0, 640, 1200}},
		"a clatter after":                 {since: sound{person(400), gap(600), person(100)}, want: outcome{0, 1200, 1200}},
		"a request after the tone":        {true, sound{person(800)}, sound{person(100), gap(600), person(400)}, outcome{400, 1340, 1900}},
		"a word at the last":              {since: sound{gap(2960), person(400)}, want: outcome{2660, 3600, 4160}},
		"speech with no end":              {since: sound{person(20000)}, want: outcome{0, 9000, 9000}},
		"a faint voice after":             {since: sound{person(1000), voice(20000, -60)}, want: outcome{0, 1800, 1800}},
		"a television":                    {before: sound{television(4000)}, since: sound{television(20000)}, want: outcome{done: 8000}},
		"the wake word's tail":            {true, sound{person(800)}, sound{person(200)}, outcome{done: 3000}},
		"a request that runs on":          {true, sound{person(800)}, sound{person(400)}, outcome{0, 640, 1200}},
		"its own interrupted word":        {true, sound{own(4000)}, sound{own(500)}, outcome{done: 3000}},
		"a prompt answer to its question": {false, sound{own(4000)}, sound{gap(200), own(300)}, outcome{0, 740, 1300}},
		"a soft voice after the cue": {
			true, sound{person(800)}, sound{own(600), voice(2000, -45)}, outcome{0, 2840, 3400},
		},
		"a request over its own music": {
			true, sound{own(4000)}, sound{{1000, moment{level: -50, own: true}}, own(1000)}, outcome{700, 2240, 2800},
		},
		"a request over a television": {
			true, overTelevision, sound{television(2000), person(1000), television(20000)}, outcome{900, 3800, 3800},
		},
		"a television that pauses before the request": {
			true, overTelevision, sound{television(600), gap(1400), person(1000)}, outcome{1700, 3240, 3800},
		},
		"a television and no request": {true, overTelevision, sound{television(20000)}, outcome{done: 8000}},
		"someone who was talking already": {
			true, sound{person(5000)}, sound{person(5000)}, outcome{0, 5240, 5800},
		},
		"someone who raised their voice for the wake word": {
			true, sound{person(3000), voice(800, -20)}, sound{gap(600), person(1000)}, outcome{300, 1840, 3200},
		},
	} {
		f := finder{Config: Config{AfterWord: c.afterWord, Wait: 3 * time.Second, Max: 9 * time.Second}, before: moments(c.before...)}
		for _, m := range moments(append(c.since, gap(9000))...) {
			if f.add(m) {
				break
			}
		}
		const ms = 1000 / second
		begin, end := f.kept()
		if got := (outcome{begin * ms, end * ms, len(f.since) * ms}); got != c.want {
			t.Errorf("%s: %+v, want %+v", name, got, c.want)
		}
	}
}
