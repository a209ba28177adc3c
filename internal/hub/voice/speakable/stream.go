// Package speakable keeps what a person would say, of what a model or a recogniser writes.
package speakable

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// longSentence is where a sentence is broken even without a full stop, so that sound starts soon.
	longSentence = 240
	// longBracket is how many bytes a sentence waits for a bracket to close.
	longBracket = 1000
)

// A Stream takes text in pieces, and gives sentences that are fit to say. It looks at one character at a time,
// so where the pieces were cut makes no difference. Its zero value is ready to use.
type Stream struct {
	partial []byte // of a character
	text    []byte // of the present sentence
	hidden  hidden
}

// Sentences are those of a whole text.
func Sentences(text string) []string {
	var s Stream
	return append(s.Add(text), s.End()...)
}

// Add returns the sentences that are now complete, which one is once the next has begun.
func (s *Stream) Add(piece string) (sentences []string) {
	s.partial = append(s.partial, piece...)
	for utf8.FullRune(s.partial) {
		r, size := utf8.DecodeRune(s.partial)
		s.partial = s.partial[size:]
		if r == utf8.RuneError || s.hidden.swallows(r) {
			continue
		}
		if s.endsBefore(r) {
			sentences = append(sentences, s.End()...)
		}
		s.text = s.hidden.begin(utf8.AppendRune(s.text, r))
	}
	return sentences
}

// End returns the rest.
func (s *Stream) End() []string {
	text := plain(string(s.text))
	s.text = s.text[:0]
	return slices.DeleteFunc(shorten(text), func(part string) bool { return !hasWord(part) })
}

func (s *Stream) endsBefore(next rune) bool {
	if unicode.IsSpace(next) {
		return false
	}
	words := bytes.TrimRightFunc(s.text, unicode.IsSpace)
	gap := s.text[len(words):]
	last, _ := utf8.DecodeLastRune(words)
	switch {
	case last == '{':
		return false // JSON may follow
	case bytes.ContainsAny(gap, "\r\n"):
		return true
	case strings.ContainsRune("。！？", last):
		return !unicode.In(next, unicode.Pe, unicode.Pf)
	case len(gap) == 0:
		return false
	case len(words) > longBracket:
		return true
	case inBracket(words):
		return false
	}
	long := len(words) > longSentence && len(plain(string(words))) > longSentence
	return long || closes(string(words), next)
}

func inBracket(text []byte) bool {
	return bytes.LastIndexAny(text, "[(") > bytes.LastIndexAny(text, "])") || openTag.Match(text)
}

// closes reports whether the last word ends its sentence, as an initial, a title or an item's number does not.
func closes(text string, next rune) bool {
	text = strings.TrimRight(text, `"')”’»*_`)
	stem, stop := strings.CutSuffix(strings.ToLower(text), ".")
	if !stop {
		last, _ := utf8.DecodeLastRuneInString(text)
		return strings.ContainsRune("!?؟।", last)
	}
	word := stem[strings.LastIndexByte(stem, ' ')+1:]
	titles := []string{"mr", "mrs", "ms", "dr", "prof", "st", "e.g", "i.e", "vs", "approx"}
	numbered := strings.Trim(stem, " 0123456789") == ""
	initial := utf8.RuneCountInString(word) == 1 && strings.ContainsFunc(word, unicode.IsLetter)
	return !initial && !slices.Contains(titles, word) && !numbered && !unicode.IsLower(next)
}

// shorten breaks a long sentence between words, or in a script with no spaces, anywhere.
func shorten(text string) (parts []string) {
	var part []rune
	for word := range strings.FieldsSeq(text) {
		for piece := range slices.Chunk([]rune(word), longSentence) {
			if len(part) >= longSentence {
				parts, part = append(parts, string(part)), nil
			}
			if len(part) > 0 {
				part = append(part, ' ')
			}
			part = append(part, piece...)
		}
	}
	return append(parts, string(part))
}

func hasWord(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// Asks reports whether a sentence is a question.
func Asks(sentence string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(sentence, `!！"')”’»」） `))
	return strings.ContainsRune("?？؟", last)
}
