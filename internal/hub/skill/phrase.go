package skill

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"comstar/internal/hub/voice/grammar"
	"comstar/internal/protocol/tool"
)

const (
	maxSlots     = 4
	maxSlotWords = 6
)

var (
	slotPattern = regexp.MustCompile(`\{\s*([^{}]*?)\s*\}`)
	wordPattern = regexp.MustCompile(`(?:\B-)?\d+(?:\.\d+)?\b|[\pL\pM\pN]+(?:'\pL+)*`)
)

// A Phrase is a sentence with slots, such as "turn {action} the {room} lights".
type Phrase []place

// A place holds one word, or else a slot.
type place struct {
	word string
	slot tool.Field
}

// Words drops a text's case and punctuation, but not a number's sign or point.
func Words(text string) []string {
	text = strings.NewReplacer("%", " percent ", "’", "'").Replace(text)
	return wordPattern.FindAllString(norm.NFC.String(strings.ToLower(text)), -1)
}

// ParsePhrase reads a phrase whose slots are among these fields.
func ParsePhrase(text string, fields tool.Fields) (Phrase, error) {
	var p Phrase
	slots := slotPattern.FindAllStringSubmatch(text, -1)
	for i, between := range slotPattern.Split(text, -1) {
		if strings.ContainsAny(between, "{}") {
			return nil, fmt.Errorf("%q has an unmatched brace; write a slot as {NAME}", text)
		}
		for _, word := range Words(between) {
			p = append(p, place{word: word})
		}
		if i < len(slots) {
			field, known := fields.Find(slots[i][1])
			if !known || field.Type == tool.List || p.fills(field.Name) {
				return nil, fmt.Errorf("%q cannot have the slot %s; a slot is one of the entities %v, used once, and not a list",
					text, slots[i][0], fields.Names())
			}
			p = append(p, place{slot: field})
		}
	}
	if len(p) == len(slots) || len(slots) > maxSlots {
		return nil, fmt.Errorf("%q needs a word of its own, and at most %d slots", text, maxSlots)
	}
	return p, nil
}

// fills reports whether the phrase has this slot.
func (p Phrase) fills(name string) bool {
	return slices.ContainsFunc(p, func(at place) bool { return at.slot.Name == name })
}

// Match returns the slots' values if the phrase accounts for all the words.
func (p Phrase) Match(words []string) (tool.Values, bool) {
	if len(p) == 0 || len(words) == 0 {
		return tool.Values{}, len(p) == len(words)
	}
	if p[0].word != "" {
		if !grammar.SameWord(p[0].word, words[0]) {
			return nil, false
		}
		return p[1:].Match(words[1:])
	}
	for n := 1; n <= min(len(words), maxSlotWords); n++ {
		if value, fits := slotValue(p[0].slot, words[:n]); fits {
			if values, ok := p[1:].Match(words[n:]); ok {
				values[p[0].slot.Name] = value
				return values, true
			}
		}
	}
	return nil, false
}

func slotValue(slot tool.Field, words []string) (any, bool) {
	text := strings.Join(words, " ")
	switch slot.Type {
	case tool.Enum:
		for _, value := range slot.Values {
			if slices.EqualFunc(Words(value), words, grammar.SameWord) {
				return value, true
			}
		}
		return nil, false
	case tool.Bool:
		yes := slices.Contains([]string{"on", "yes", "true"}, text)
		return yes, yes || slices.Contains([]string{"off", "no", "false"}, text)
	case tool.Int, tool.Float:
		text = grammar.InDigits(text)
	}
	value, err := slot.Parse(text)
	return value, err == nil
}

// Likely gives what may be said at each place. It is nil if a slot takes free text.
func (p Phrase) Likely(rooms []string) (places [][]string) {
	for _, at := range p {
		var texts []string
		switch slot := at.slot; {
		case at.word != "":
			texts = []string{at.word}
		case slot.Type == tool.Enum:
			texts = slot.Values
		case slot.Type == tool.Bool:
			texts = []string{"on", "off", "yes", "no"}
		case slot.Type == tool.Int || slot.Type == tool.Float:
			limits := cmp.Or(slot.Range, &[2]float64{0, 100})
			texts = grammar.Spelt(limits[0], limits[1])
		case slot.Name == roomEntity:
			texts = rooms
		}
		if len(texts) == 0 {
			return nil
		}
		var spoken []string
		for _, text := range texts {
			spoken = append(spoken, strings.Join(Words(text), " "))
		}
		slices.Sort(spoken)
		places = append(places, slices.Compact(spoken))
	}
	return places
}
