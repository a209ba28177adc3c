package skill

import (
	"fmt"
	"testing"

	"comstar/internal/protocol/tool"
)

func slots() tool.Fields {
	return tool.Fields{{Name: "room", Type: tool.String}, {Name: "mode", Type: tool.Enum, Values: []string{"eco_heat", "Off"}}, {Name: "n", Type: tool.Int, Range: &[2]float64{-9, 200}}}
}

func TestWhatAPhraseMatches(t *testing.T) {
	phrase, err := ParsePhrase("Let's set {room} to {n}, {mode}!", slots())
	if err != nil {
		t.Fatal(err)
	}
	for said, want := range map[string]string{
		"lets set Living-Room to twenty-one eco heat": "map[mode:eco_heat n:21 room:living room]",
		"Let’s set hall to -5, OFF.":                  "map[mode:Off n:-5 room:hall]",
		"let's set hall to a hundred and two off":     "map[mode:Off n:102 room:hall]",
		"let's set hall to 2.5 off":                   "map[]",
		"let's set hall to 201 off":                   "map[]",
		"let's set hall to five warm":                 "map[]",
		"no, let's set hall to five off":              "map[]",
	} {
		if values, _ := phrase.Match(Words(said)); fmt.Sprint(values) != want {
			t.Errorf("%q gives %v, want %s", said, values, want)
		}
	}
	for _, bad := range []string{"", "{room}", "set {colour}", "set {room", "{n} or {n}", "set {}"} {
		if _, err := ParsePhrase(bad, slots()); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func FuzzAPhraseMatchesWhatItCallsLikely(f *testing.F) {
	f.Add("set the {room} to {n} {mode}", uint8(77))
	f.Add("It's 5% {n}", uint8(100))
	f.Fuzz(func(t *testing.T, text string, pick uint8) {
		phrase, err := ParsePhrase(text, slots())
		if err != nil {
			return
		}
		var words []string
		for _, place := range phrase.Likely([]string{"living_room"}) {
			words = append(words, Words(place[int(pick)%len(place)])...)
		}
		if _, ok := phrase.Match(words); !ok {
			t.Errorf("%q does not match %q", text, words)
		}
	})
}
