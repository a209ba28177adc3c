package choice

import (
	"strings"
	"testing"
)

// The answers are model-labelled.
func TestOnlyAClearAnswerIsAChoice(t *testing.T) {
	for list, answers := range map[string]map[string]string{
		"Tea|Coffee|Hot chocolate ☕": {
			"Tea.": "Tea", "um, I'd like the coffee, please": "Coffee", "hot chocolate": "Hot chocolate ☕",
			"the second one": "Coffee", "number one": "Tea", "The last one, thanks": "Hot chocolate ☕",
			"not tea": "", "no tea": "", "tea or coffee": "", "anything but coffee": "", "chocolate": "", "toffee": "",
			"a second": "", "one": "", "please": "", "": "", "I had tea already": "", "the fourth one": "",
			strings.Repeat("um ", maxWords-1) + "tea": "Tea", strings.Repeat("um ", maxWords) + "tea": "",
		},
		"Yes|No": {
			"yeah": "Yes", "Yes, please!": "Yes", "no thanks": "No", "of course": "Yes",
			"of course not": "", "yeah no": "", "not sure": "", "no idea": "", "no one": "", "yes but later": "", "okay": "",
		},
		"Delete|Don't delete":  {"delete": "Delete", "don’t delete": "Don't delete", "do not delete": ""},
		"20|2|5 minutes":       {"twenty": "20", "twenty one": "", "five minutes": "5 minutes", "number two": "", "the second one": ""},
		"A|The end|End|C++|C#": {"a": "A", "the end": "The end", "end": "End", "c": ""},
		"Red|Blue":             {"the red one": "Red", "red one": "Red"},
		"Ja|Nein|はい|👍":         {"NEIN!": "Nein", "はい。": "はい", "…": ""},
	} {
		choices := strings.Split(list, "|")
		for said, want := range answers {
			var got string
			if i, ok := Match(said, choices); ok {
				got = choices[i]
			}
			if got != want {
				t.Errorf("%q among %s: got %q, want %q", said, list, got, want)
			}
		}
	}
}

func FuzzADenialIsNeverTheChoice(f *testing.F) {
	f.Add("the first one")
	f.Fuzz(func(t *testing.T, said string) {
		if i, ok := Match("not "+said, []string{"Tea", "Yes"}); ok {
			t.Errorf("it chose %d", i)
		}
	})
}
