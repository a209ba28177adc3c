package tool

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func lamp() Listing { return Spec{Name: "lamp", Input: lampFields()}.Listing() }

func TestEverySpellingOfACallIsTheSameCall(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(choices ...any) any { return rapid.SampledFrom(choices).Draw(t, "spelling") }
		state := pick("on", "off").(string)
		level, at := rapid.IntRange(0, 100).Draw(t, "level"), rapid.Float64Range(-1e6, 1e6).Draw(t, "at")
		fade := rapid.Bool().Draw(t, "fade")
		exact := map[string]any{"state": state, "level": level, "fade": fade, "label": "40", "steps": []any{map[string]any{"at": at}}}
		loose := map[string]any{
			"state": pick(state, strings.ToUpper(state), " O"+state[1:]),
			"level": pick(level, fmt.Sprint(level), fmt.Sprintf(" +%d.0", level), fmt.Sprintf("%03d", level)),
			"fade":  pick(fade, fmt.Sprint(fade), strings.ToUpper(fmt.Sprint(fade))),
			"label": "40",
			"steps": []any{map[string]any{"at": pick(at, fmt.Sprint(at))}},
		}
		for _, optional := range []string{"level", "fade", "steps"} {
			if rapid.Bool().Draw(t, "left out") {
				delete(exact, optional)
				loose[optional] = pick(nil, "")
			}
		}
		if got, want := lamp().Tidy(marshal(loose)), marshal(exact); !bytes.Equal(got, want) {
			t.Fatalf("%s became %s, want %s", marshal(loose), got, want)
		}
	})
}

func TestWhatIsRightOrHasNoOneReadingIsLeftAlone(t *testing.T) {
	for _, arguments := range []string{
		``, `null`, `[]`, `{ "state":"on", "level":4e1, "label":"" }`, `{"state":""}`, `{"state":null}`, `{"state":"onn"}`, `{"state":true}`,
		`{"level":"loud"}`, `{"level":"101"}`, `{"level":"1.5"}`, `{"level":"1,0"}`, `{"level":"NaN"}`, `{"level":"40%"}`, `{"level":true}`,
		`{"fade":"yes"}`, `{"fade":1}`, `{"label":7}`, `{"steps":[{"at":"Inf"}]}`, `{"steps":[{"at":""}]}`, `{"other":null}`,
	} {
		if got := lamp().Tidy([]byte(arguments)); string(got) != arguments {
			t.Errorf("%s became %s", arguments, got)
		}
	}
	choices := Spec{Input: Fields{{Name: "unit", Type: Enum, Values: []string{"mW", "MW", "2", ""}}}}.Listing()
	for given, want := range map[string]string{`"mw"`: `"mw"`, `"MW"`: `"MW"`, `""`: `""`, `2`: `"2"`} {
		if got := choices.Tidy([]byte(`{"unit":` + given + `}`)); string(got) != `{"unit":`+want+`}` {
			t.Errorf("%s became %s", given, got)
		}
	}
}

func TestAHostedToolsArgumentsAreItsOwn(t *testing.T) {
	hosted, _ := ReadListings([]json.RawMessage{marshal(lamp())})
	const arguments = `{"state":"On","level":"40","fade":null}`
	if got := hosted[0].Tidy([]byte(arguments)); string(got) != arguments {
		t.Errorf("they became %s", got)
	}
}

func TestRangesChoicesAndDefaultsAreInWordsToo(t *testing.T) {
	fields := lampFields()
	fields[1].Description = "In percent"
	properties := Spec{Input: fields}.Listing().Input().Properties
	for name, want := range map[string]string{
		"state": "One of on, off.", "level": "In percent. A whole number from 0 to 100. Default: 100.", "label": "",
	} {
		if got := properties[name].Description; got != want {
			t.Errorf("%s is described as %q, want %q", name, got, want)
		}
	}
}

// FuzzTidy requires that a valid call keeps its meaning, so that it still matches the journal.
func FuzzTidy(f *testing.F) {
	f.Add(`{"state":"off","level":5e1,"label":null,"steps":[{"at":-1}]}`)
	f.Add(`{"state":"OFF","level":"5","fade":"","steps":[{"at":"2"},3]}`)
	f.Fuzz(func(t *testing.T, object string) {
		tidied := lamp().Tidy([]byte(object))
		if again := lamp().Tidy(tidied); !bytes.Equal(again, tidied) {
			t.Fatalf("%s became %s, and then %s", object, tidied, again)
		}
		before, invalid := lampFields().Check([]byte(object))
		after, err := lampFields().Check(tidied)
		if invalid == nil && (err != nil || !reflect.DeepEqual(before, after)) {
			t.Fatalf("%v became %v and %v", before, after, err)
		}
	})
}

func TestAClientsOwnArgumentReachesOnlyAToolThatTakesIt(t *testing.T) {
	hosted := func(properties string) (l Listing) {
		if err := json.Unmarshal([]byte(`{"name":"a","inputSchema":{"type":"object","properties":`+properties+`}}`), &l); err != nil {
			t.Fatal(err)
		}
		return l
	}
	const sent, mentioned = `{"state":"on","wait_for_previous":true}`, `{ "label": "wait_for_previous" }`
	for _, c := range []struct {
		listing         Listing
		arguments, want string
	}{
		{lamp(), sent, `{"state":"on"}`},
		{Spec{Name: "plain"}.Listing(), `{"wait_for_previous":false}`, `{}`},
		{hosted(`{}`), sent, `{"state":"on"}`},
		{hosted(`{"wait_for_previous":{}}`), sent, sent},
		{lamp(), mentioned, mentioned},
	} {
		if got := c.listing.Tidy([]byte(c.arguments)); string(got) != c.want {
			t.Errorf("%s became %s, want %s", c.arguments, got, c.want)
		}
	}
}

func TestAListOfTextsMayComeQuoted(t *testing.T) {
	fields := Fields{{Name: "choices", Type: Texts}}
	for given, want := range map[string]string{
		`["a","b"]`: "[a b]", `"[\"a\", \"b\"]"`: "[a b]", `"a,b"`: "refused", `[1]`: "refused",
		`["` + strings.Repeat("a", maxTexts-4) + `"]`: "[" + strings.Repeat("a", maxTexts-4) + "]",
		`["` + strings.Repeat("a", maxTexts-3) + `"]`: "refused",
	} {
		got := "refused"
		if values, err := fields.Check(Spec{Input: fields}.Listing().Tidy([]byte(`{"choices":` + given + `}`))); err == nil {
			got = fmt.Sprint(values["choices"])
		}
		if got != want {
			t.Errorf("%.40s gives %.40s", given, got)
		}
	}
}
