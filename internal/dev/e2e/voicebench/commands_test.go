//go:build voicebench

package voicebench

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/acoustic"
	"comstar/internal/dev/corpus"
	"comstar/internal/dev/must"
)

// An ending is when listening stopped, and what it kept.
type ending struct {
	Frame int64
	PCM   []byte
}

func (b *bench) ends(t *testing.T) {
	measure := func(name string, noise acoustic.Sound, want target) {
		clips := must.Get(b.corpus.Clips(corpus.Commands, 150))
		b.measure(t, "Commands ended uncut within 1.5 s: "+name, want, func(v version) figure {
			var count int
			for i, clip := range clips {
				track, spoken := say(acoustic.Silence(3*time.Second), clip.Sound)
				mic := microphone(append(track, acoustic.Silence(2*time.Second)...), noise, seeded(i))
				if v.end(t, scene{Mic: mic, From: int64((spoken.begin - acoustic.Rate/2) / frameSize)}).holds(mic, spoken) {
					count++
				}
			}
			return share(count, len(clips))
		})
	}
	measure("kitchen noise at 10 dB", must.Get(b.corpus.Kitchen()), atLeast(97, "%"))
	measure("music at 10 dB", must.Get(b.corpus.Joined(corpus.Music)), atLeast(97, "%"))
	measure("another talker at 10 dB", must.Get(b.corpus.Joined(corpus.Speech)), target{})
}

// holds reports whether listening stopped in time, and kept all the speech, to within 40 ms.
func (e ending) holds(mic []int16, spoken span) bool {
	const slack = 2 * frameSize
	begin := bytes.Index(must.Get(binary.Append(nil, binary.LittleEndian, mic)), e.PCM) / 2
	whole := begin <= spoken.begin+slack && begin+len(e.PCM)/2 >= spoken.end-slack
	return whole && int(e.Frame+1)*frameSize <= spoken.end+acoustic.Samples(1500*time.Millisecond)
}

// understood counts an order whose every slot, as its makers labelled them, is in the transcript word for word.
// A hub tells its recogniser the names in its phrases, such as the rooms. Here those are the menu's.
func (b *bench) understood(t *testing.T) {
	orders := must.Get(b.corpus.Orders())
	_, servers := installed()
	defer servers.Close()
	measure := func(name string, noise acoustic.Sound, names []string, want target) {
		b.measure(t, "Commands understood: "+name, want, func(v version) figure {
			limit := 100
			if v == (release{}) {
				limit = 15 // it takes seconds over each
			}
			clips, count := must.Get(b.corpus.Clips(corpus.Commands, limit)), 0
			for i, clip := range clips {
				track, _ := say(nil, clip.Sound)
				text := v.transcribe(t, scene{Mic: microphone(track, noise, seeded(i)), names: names})
				if hasAll(text, orders[clip.Name]) {
					count++
				} else if v == (today{}) && testing.Verbose() {
					t.Logf("%q for %v", text, orders[clip.Name])
				}
			}
			return share(count, len(clips))
		})
	}
	measure("quiet", nil, menu(orders), atLeast(95, "%"))
	measure("kitchen noise at 10 dB", must.Get(b.corpus.Kitchen()), menu(orders), atLeast(90, "%"))
	measure("the same, with no names to expect", must.Get(b.corpus.Kitchen()), nil, target{})
}

// menu is the slots' values, without their amounts.
func menu(orders map[string]map[string]string) (names []string) {
	amount := regexp.MustCompile(`^(.* of|some)? `)
	for _, slots := range orders {
		for _, value := range slots {
			names = append(names, amount.ReplaceAllString(value, ""))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

var spelt = strings.NewReplacer(" 8 ", " eight ", " 12 ", " twelve ", " 16 ", " sixteen ", " 20 ", " twenty ")

// words makes case, punctuation and the way of writing a size not matter.
func words(text string) string {
	text = " " + strings.Join(regexp.MustCompile(`[a-z]+|\d+`).FindAllString(strings.ToLower(text), -1), " ") + " "
	return strings.ReplaceAll(spelt.Replace(text), " oz ", " ounce ")
}

func hasAll(text string, slots map[string]string) bool {
	for _, value := range slots {
		if !strings.Contains(words(text), words(value)) {
			return false
		}
	}
	return len(slots) > 0
}
