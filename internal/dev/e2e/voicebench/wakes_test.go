//go:build voicebench

package voicebench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"comstar/internal/dev/acoustic"
	"comstar/internal/dev/corpus"
	"comstar/internal/dev/must"
)

// alexas is every recording of the word, each after so much silence.
func (b *bench) alexas(gap time.Duration) (track acoustic.Sound, words []span) {
	for _, clip := range must.Get(b.corpus.Clips(corpus.Alexa, -1)) {
		var word span
		track, word = say(append(track, acoustic.Silence(gap)...), clip.Sound)
		words = append(words, word)
	}
	return append(track, acoustic.Silence(gap)...), words
}

// hits counts the words with a wake between their start and a second after their end.
func hits(t *testing.T, s scene, words []span) func(version) figure {
	return func(v version) figure {
		wakes, count := v.wakes(t, s), 0
		for _, word := range words {
			within := func(frame int64) bool {
				return int(frame)*frameSize >= word.begin && int(frame)*frameSize <= word.end+acoustic.Rate
			}
			if slices.ContainsFunc(wakes, within) {
				count++
			}
		}
		return share(count, len(words))
	}
}

func (b *bench) wakes(t *testing.T) {
	track, words := b.alexas(2 * time.Second)
	kitchen, random := must.Get(b.corpus.Kitchen()), seeded(1)
	b.measure(t, "Wakes: quiet", atLeast(97, "%"), hits(t, scene{Mic: microphone(track, nil, random)}, words))
	b.measure(t, "Wakes: kitchen noise at 10 dB", atLeast(92, "%"), hits(t, scene{Mic: microphone(track, kitchen, random)}, words))
	far := track.Through(acoustic.Room(0, 500*time.Millisecond, 0, random))
	b.measure(t, "Wakes: the same, with 0.5 s of reverberation", atLeast(75, "%"), hits(t, scene{Mic: microphone(far, kitchen, random)}, words))
}

func (b *bench) falseWakes(t *testing.T) {
	b.falseWakesIn(t, "speech and music", atMost(0.2, " an hour"), corpus.Commands, corpus.Speech, corpus.Music)
	b.falseWakesIn(t, "other wake words", target{}, corpus.Words)
}

func (b *bench) falseWakesIn(t *testing.T, name string, want target, kinds ...corpus.Kind) {
	var scenes []scene
	var hours float64
	for _, kind := range kinds {
		sound := must.Get(b.corpus.Joined(kind))
		scenes = append(scenes, scene{Mic: microphone(sound.At(talker), nil, seeded(2))})
		hours += sound.Duration().Hours()
	}
	b.measure(t, "False wakes in "+name, want, func(v version) figure {
		var count int
		for _, s := range scenes {
			count += len(v.wakes(t, s))
		}
		return figure{float64(count) / hours, fmt.Sprintf("%.2f an hour (%d in %.1f h)", float64(count)/hours, count, hours)}
	})
}

// wakesUnderPlayback plays speech and music by turns. Each piece begins 3 s before the word, after a silence, as a reply would.
func (b *bench) wakesUnderPlayback(t *testing.T) {
	const before, after, tail = 3 * acoustic.Rate, acoustic.Rate, 15
	track, words := b.alexas(5 * time.Second)
	programmes := []acoustic.Sound{must.Get(b.corpus.Joined(corpus.Speech)), must.Get(b.corpus.Joined(corpus.Music))}
	played, random := make(acoustic.Sound, len(track)), seeded(3)
	distorted, playing := slices.Clone(played), make([]bool, len(track)/frameSize)
	for i, word := range words {
		programme, begin, end := programmes[i%2], word.begin-before, word.end+after
		piece := programme.Loop(random.IntN(len(programme)), end-begin).At(talker + 15)
		copy(played[begin:], piece)
		copy(distorted[begin:], piece.Distort().At(talker+15))
		for frame := begin / frameSize; frame < end/frameSize+tail; frame++ {
			playing[frame] = true
		}
	}
	room := acoustic.Room(40*time.Millisecond, 400*time.Millisecond, 0, random)
	measure := func(speaker string, sound acoustic.Sound, least float64) {
		mic := microphone(acoustic.Mix(track, sound.Through(room).Drift(50)), nil, random)
		b.measure(t, "Wakes under its own playback, 15 dB louder, with 50 ppm of drift: "+speaker, atLeast(least, "%"),
			hits(t, scene{Mic: mic, Playing: playing, played: played.PCM()}, words))
	}
	measure("linear speaker", played, 88)
	measure("distorting speaker", distorted, 75)
}
