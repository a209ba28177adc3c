//go:build voicebench

package earshot

import (
	"flag"
	"math/rand/v2"
	"testing"
	"time"

	"comstar/internal/dev/acoustic"
	"comstar/internal/dev/corpus"
	"comstar/internal/dev/tworooms"
)

var recordings = flag.String("recordings", "", "the folder that scripts/recordings filled")

func TestHumanVoices(t *testing.T) {
	const pairs = 100
	c := corpus.Corpus{Dir: *recordings, HeldOut: true}
	clips, err := c.Clips(corpus.Commands, pairs+1)
	if err != nil {
		t.Fatal(err)
	}
	noise, err := c.Kitchen()
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(3, 4))
	for _, length := range []time.Duration{time.Second, 3 * time.Second} {
		opening := func(clip corpus.Clip) acoustic.Sound {
			begin, end := clip.Sound.Spoken()
			return clip.Sound[begin:min(end, begin+acoustic.Samples(length))]
		}
		var once, nearer, both int
		for i := range pairs {
			heard := tworooms.Record(opening(clips[i]), opening(clips[i+1]), noise, random)
			near, far := Measure(heard.Near), Measure(heard.Far)
			if Same(near, far) {
				once++
			}
			if near.Clarity > far.Clarity {
				nearer++
			}
			if !Same(Measure(heard.Crossed), Measure(heard.Other)) {
				both++
			}
		}
		t.Logf("%v of speech, of %d: known as one %d, nearer room chosen %d, two people told apart %d", length, pairs, once, nearer, both)
		if min(once, nearer, both) < pairs*9/10 {
			t.Error("that is under nine in ten")
		}
	}
	t.Log(corpus.Credit)
}
