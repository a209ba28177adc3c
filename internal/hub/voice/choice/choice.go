// Package choice tells which of a question's choices was said. It never guesses: a word that it does not know means none.
package choice

import (
	"slices"
	"strconv"
	"strings"

	"comstar/internal/hub/skill"
	"comstar/internal/hub/voice/grammar"
)

const maxWords = 40

// What may stand around a choice without changing it, in English.
var (
	before = phrases("um, uh, er, oh, well, hmm, please, just, the, a, an, some, i'd like, i would like, i want, i'll have, i will have, " +
		"i'll take, i choose, i prefer, i'd prefer, let's have, let's do, let's go with, go with, make it")
	after = phrases("please, thanks, thank you, one, then, for me, is fine, would be nice, sounds good")

	// alike are other ways to say a choice. "Okay" is not yes, since a wake word begins so.
	alike = map[string][][]string{
		"yes": phrases("yeah, yep, yup, sure, of course, yes i do, yes it is"),
		"no":  phrases("nope, nah, no i don't, no it isn't"),
	}
	ordinals = []string{"first", "second", "third", "fourth", "fifth", "sixth"}
)

func phrases(list string) (all [][]string) {
	for phrase := range strings.SplitSeq(list, ",") {
		all = append(all, strings.Fields(phrase))
	}
	return all
}

// Match is false unless the words mean just one of the choices. The reading that leaves out the fewest words decides.
func Match(said string, choices []string) (index int, ok bool) {
	words := skill.Words(said)
	if len(words) > maxWords {
		return 0, false
	}
	cores := coresOf(words)
	for length := len(words); length > 0; length-- {
		var meant []int
		for i := range choices {
			if slices.ContainsFunc(cores, func(core []string) bool { return len(core) == length && means(core, i, choices) }) {
				meant = append(meant, i)
			}
		}
		if len(meant) > 0 {
			return meant[0], len(meant) == 1
		}
	}
	return 0, false
}

// coresOf gives the words with any number of courtesies taken from either end.
func coresOf(words []string) (cores [][]string) {
	starts, ends := make([]bool, len(words)+1), make([]bool, len(words)+1)
	starts[0], ends[len(words)] = true, true
	for i := range words {
		for _, p := range before {
			if starts[i] && len(p) <= len(words)-i && slices.Equal(words[i:i+len(p)], p) {
				starts[i+len(p)] = true
			}
		}
		end := len(words) - i
		for _, p := range after {
			if ends[end] && len(p) <= end && slices.Equal(words[end-len(p):end], p) && !endsInOwnOne(words[:end]) {
				ends[end-len(p)] = true
			}
		}
	}
	for start := range words {
		for end := start + 1; end <= len(words); end++ {
			if starts[start] && ends[end] {
				cores = append(cores, words[start:end])
			}
		}
	}
	return cores
}

// endsInOwnOne tells the end of "twenty one" or "no one" from that of "the red one".
func endsInOwnOne(words []string) bool {
	return len(words) > 1 && words[len(words)-1] == "one" && (words[len(words)-2] == "no" || isNumber(words[len(words)-2]))
}

func isNumber(word string) bool {
	_, err := strconv.ParseFloat(grammar.InDigits(word), 64)
	return err == nil
}

func means(core []string, index int, choices []string) bool {
	key := Key(choices[index])
	if keyOf(core) == key || slices.ContainsFunc(alike[key], func(p []string) bool { return slices.Equal(p, core) }) {
		return true
	}
	// A place in the list counts only where it cannot be a choice's own word.
	own := skill.Words(strings.Join(choices, " "))
	if slices.ContainsFunc(own, func(word string) bool {
		return isNumber(word) || slices.Contains(ordinals, word) || word == "last" || strings.ContainsAny(word, "0123456789")
	}) {
		return false
	}
	place := strings.Join(core, " ")
	return index < len(ordinals) && place == ordinals[index]+" one" || place == "last one" && index == len(choices)-1 ||
		keyOf(core) == "number "+strconv.Itoa(index+1)
}

// Key is the same for choices that sound the same.
func Key(choice string) string { return keyOf(skill.Words(choice)) }

// keyOf writes each number in digits.
func keyOf(words []string) string {
	var key []string
	for len(words) > 0 {
		word, length := words[0], 1
		for n := 1; n <= min(len(words), 6); n++ {
			if text := strings.Join(words[:n], " "); grammar.InDigits(text) != text {
				word, length = grammar.InDigits(text), n
			}
		}
		key, words = append(key, word), words[length:]
	}
	return strings.Join(key, " ")
}
