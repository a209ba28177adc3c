package grammar

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const maxSlotWords = 6

var decimal = regexp.MustCompile(`^\d+(\.\d+)?$`)

// A Slot is a place in a sentence where a value is said.
type Slot struct {
	// Read gives the value that up to six words stand for. It is empty if they do not fit.
	Read func(text string) string
	// Likely are texts that fit, for a recogniser that has to be told.
	Likely []string
}

// Slots are by name. A pattern's slot that is not among them matches nothing.
type Slots map[string]Slot

// Values are those of the slots that a sentence filled.
type Values map[string]string

// Number gives the value of a [Number] slot, and whether it was filled.
func (v Values) Number(slot string) (float64, bool) {
	n, err := strconv.ParseFloat(v[slot], 64)
	return n, err == nil
}

// OneOf takes any of these texts, as itself.
func OneOf(texts ...string) Slot {
	return Slot{Likely: texts, Read: func(text string) string {
		if slices.Contains(texts, text) {
			return text
		}
		return ""
	}}
}

// Number takes one within the limits, in digits or English words. It takes no negative number.
func Number(least, most float64) Slot {
	return Slot{Likely: Spelt(least, most), Read: func(text string) string {
		text = InDigits(text)
		if n, _ := strconv.ParseFloat(text, 64); decimal.MatchString(text) && least <= n && n <= most {
			return text
		}
		return ""
	}}
}

// Match succeeds if the pattern accounts for all the words, which are in lower case. Apostrophes count only in slots.
// Earlier choices are preferred, and then shorter values.
func (p Pattern) Match(words []string, slots Slots) (Values, bool) {
	m := matcher{slots, Values{}}
	matched := m.match(p, words, func(rest []string) bool { return len(rest) == 0 })
	return m.values, matched
}

type matcher struct {
	slots  Slots
	values Values
}

// match tries each way for the pattern to take the first words, until then accepts the rest.
func (m matcher) match(p Pattern, words []string, then func(rest []string) bool) bool {
	if len(p) == 0 {
		return then(words)
	}
	first := p[0]
	onwards := func(rest []string) bool { return m.match(p[1:], rest, then) }
	switch {
	case first.word != "":
		return len(words) > 0 && SameWord(first.word, words[0]) && onwards(words[1:])
	case first.slot != "":
		return m.fill(first.slot, words, onwards)
	}
	return slices.ContainsFunc(first.choices, func(choice Pattern) bool { return m.match(choice, words, onwards) })
}

func (m matcher) fill(name string, words []string, then func(rest []string) bool) bool {
	slot, known := m.slots[name]
	for n := 1; known && n <= min(len(words), maxSlotWords); n++ {
		if value := slot.Read(strings.Join(words[:n], " ")); value != "" && then(words[n:]) {
			m.values[name] = value
			return true
		}
	}
	return false
}

// SameWord ignores apostrophes, which recognisers disagree on.
func SameWord(a, b string) bool {
	return strings.ReplaceAll(a, "'", "") == strings.ReplaceAll(b, "'", "")
}

// Likely gives what may be said at each place of the pattern. An empty text means that the place may be left out.
// It is nil if a slot that cannot be left out has nothing likely.
func (p Pattern) Likely(slots Slots) (places [][]string) {
	for _, e := range p {
		texts := e.texts(slots)
		if len(texts) == 0 {
			return nil
		}
		places = append(places, slices.Compact(slices.Sorted(slices.Values(texts))))
	}
	return places
}

func (e element) texts(slots Slots) (texts []string) {
	switch {
	case e.word != "":
		return []string{e.word}
	case e.slot != "":
		return slots[e.slot].Likely
	}
	for _, choice := range e.choices {
		texts = append(texts, choice.sentences(slots)...)
	}
	return texts
}

func (p Pattern) sentences(slots Slots) (all []string) {
	if len(p) == 0 {
		return []string{""}
	}
	tails := p[1:].sentences(slots)
	for _, head := range p[0].texts(slots) {
		for _, tail := range tails {
			all = append(all, strings.TrimSpace(head+" "+tail))
		}
	}
	return all
}
