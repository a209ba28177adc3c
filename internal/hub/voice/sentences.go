package voice

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// longSentence is where a sentence is broken even without a full stop, so that sound starts soon.
const longSentence = 240

// sentences splits text where a speaker would pause. What holds no letter or digit is dropped.
func sentences(text string) (list []string) {
	var sentence strings.Builder
	end := func() {
		if strings.ContainsFunc(sentence.String(), func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			list = append(list, strings.TrimSpace(sentence.String()))
		}
		sentence.Reset()
	}
	for paragraph := range strings.Lines(strings.NewReplacer("。", "。\n", "！", "！\n", "？", "？\n").Replace(text)) {
		for word := range strings.FieldsSeq(paragraph) {
			for part := range slices.Chunk([]rune(word), longSentence) { // some scripts have no spaces
				sentence.WriteString(string(part) + " ")
				if closes(string(part)) || sentence.Len() > longSentence {
					end()
				}
			}
		}
		end()
	}
	return list
}

// closes reports whether a word ends its sentence, as an initial or a title does not.
func closes(word string) bool {
	word = strings.TrimRight(word, `"')”’`)
	if stem, stop := strings.CutSuffix(strings.ToLower(word), "."); stop {
		return utf8.RuneCountInString(stem) > 1 && !slices.Contains([]string{"mr", "mrs", "ms", "dr", "st", "e.g", "i.e", "vs"}, stem)
	}
	return strings.HasSuffix(word, "!") || strings.HasSuffix(word, "?")
}
