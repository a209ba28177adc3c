package grammar

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

func slots() Slots {
	return Slots{"state": OneOf("on", "off", "back on"), "n": Number(1, 3), "any": {Read: func(text string) string { return text }}}
}

func rules() Rules { return Rules{"turn": "turn | let's switch", "loop": "again <loop>"} }

func TestMatch(t *testing.T) {
	pattern, err := Parse("<turn> ({state} [the] fan|{any} up) [by {n}]", rules())
	if err != nil {
		t.Fatal(err)
	}
	for said, want := range map[string]string{
		"turn on the fan":                    "map[state:on] true",
		"lets switch back on fan by 2.5":     "map[n:2.5 state:back on] true",
		"turn on up by two and a half":       "map[any:on n:2.5] true",
		"turn a b c d e f up":                "map[any:a b c d e f] true",
		"turn a b c d e f g up":              "map[] false",
		"turn on the fan by four":            "map[] false",
		"turn on the fan by 1e0":             "map[] false",
		"turn on the fan by one point oh no": "map[] false",
		"turn on the fan later":              "map[] false",
		"turn on":                            "map[] false",
		"":                                   "map[] false",
	} {
		if got := fmt.Sprint(pattern.Match(strings.Fields(said), slots())); got != want {
			t.Errorf("%q gives %s, want %s", said, got, want)
		}
	}
	const want = `[["let's switch" "turn"] ["back on fan" "back on the fan" "off fan" "off the fan" "on fan" "on the fan"] ` +
		`["" "by one" "by three" "by two"]]`
	if got := fmt.Sprintf("%q", pattern.Likely(slots())); got != want {
		t.Errorf("likely are %s", got)
	}
}

func TestBadPatternsAreRefused(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("(", depth) + "a" + strings.Repeat(")", depth) }
	for _, bad := range []string{"(a", "a)", "[a)", "a | b", "{}", "{a", "<none>", "<loop>", "Turn", nested(maxDepth + 1)} {
		if _, err := Parse(bad, rules()); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
	if _, err := Parse(nested(maxDepth), nil); err != nil {
		t.Error(err)
	}
}

func TestNumbersInWordsReadBack(t *testing.T) {
	for n := range 1000 {
		if got := InDigits(inWords(n)); got != strconv.Itoa(n) {
			t.Errorf("%q reads as %s", inWords(n), got)
		}
	}
	for _, text := range []string{"an hour and a half", "the point one", "minus the hall", "twenty twenty"} {
		if got := InDigits(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func FuzzAPatternMatchesWhatItCallsLikely(f *testing.F) {
	f.Add("<turn> ({state} [the]|{any}) [{n}|it]", uint8(3))
	f.Fuzz(func(t *testing.T, text string, pick uint8) {
		pattern, err := Parse(text[:min(len(text), 48)], rules()) // the sentences multiply with its length
		if err != nil || pattern.Likely(slots()) == nil {
			return
		}
		var words []string
		for _, place := range pattern.Likely(slots()) {
			words = append(words, strings.Fields(place[int(pick)%len(place)])...)
		}
		if _, ok := pattern.Match(words, slots()); !ok {
			t.Errorf("%q does not match %q", text, words)
		}
	})
}
