//go:build voicebench

package voicebench

import (
	"flag"
	"fmt"
	"log"
	"strings"
	"testing"

	"comstar/internal/dev/corpus"
)

var (
	recordings = flag.String("recordings", "", "the folder that scripts/recordings filled")
	engines    = flag.String("engines", "", "a data folder in which `comstar voice setup` has run")
	released   = flag.String("released", "", "the folder of the last release's programs; empty leaves it out")
)

// A version is one build's hearing, at its default settings but for the wake word "alexa".
type version interface {
	// wakes returns the first frame after each wake word.
	wakes(*testing.T, scene) []int64
	end(*testing.T, scene) ending
	transcribe(*testing.T, scene) string
	house(*testing.T) house
}

type bench struct {
	corpus corpus.Corpus
	table  []string
}

func TestVoice(t *testing.T) {
	b := &bench{corpus: corpus.Corpus{Dir: *recordings, HeldOut: true}}
	t.Run("turns", b.turns)
	t.Run("bridge", b.bridge)
	t.Run("wakes", b.wakes)
	t.Run("false", b.falseWakes)
	t.Run("echo", b.wakesUnderPlayback)
	t.Run("ends", b.ends)
	t.Run("understood", b.understood)
	fmt.Printf("\n| Measure | Release | Today | Target | Verdict |\n| --- | --- | --- | --- | --- |\n%s\n\n", strings.Join(b.table, "\n"))
	fmt.Println(`The wake word is "alexa", as that is what the recordings say. Rooms, speakers and clocks are simulated.`)
	fmt.Println(corpus.Credit)
}

// A figure is a measured value, and how to write it.
type figure struct {
	value float64
	text  string
}

func share(hits, of int) figure {
	percent := 100 * float64(hits) / float64(of)
	return figure{percent, fmt.Sprintf("%.1f%% of %d", percent, of)}
}

// A target is a bound on today's figure. The zero value is none.
type target struct {
	text string
	met  func(float64) bool
}

func atLeast(least float64, unit string) target {
	return target{fmt.Sprintf("≥ %g%s", least, unit), func(value float64) bool { return value >= least }}
}

func atMost(most float64, unit string) target {
	return target{fmt.Sprintf("≤ %g%s", most, unit), func(value float64) bool { return value <= most }}
}

// both measures each version in turn.
func both[T any](measure func(version) T) (before, now T) {
	if *released != "" {
		before = measure(release{})
	}
	return before, measure(today{})
}

func (b *bench) measure(t *testing.T, name string, want target, measure func(version) figure) {
	before, now := both(measure)
	b.row(t, name, want, before, now)
}

// row fails the run if today's figure misses its target.
func (b *bench) row(t *testing.T, name string, want target, before, now figure) {
	var verdict string
	switch {
	case want.met == nil:
	case want.met(now.value):
		verdict = "met"
	default:
		verdict = "MISSED"
		t.Errorf("%s: %s misses %s", name, now.text, want.text)
	}
	line := "| " + strings.Join([]string{name, before.text, now.text, want.text, verdict}, " | ") + " |"
	log.Println(line)
	b.table = append(b.table, line)
}
