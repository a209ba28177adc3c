package display

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const nonJoiner, joiner, asText, asEmoji, keycap = '\u200c', '\u200d', '\ufe0e', '\ufe0f', '\u20e3'

// printable composes accents, drops what has no shape, and ends in an ellipsis after so many characters.
func printable(text string, limit int) string {
	for i := range text {
		limit--
		if limit < 0 {
			text = text[:i] + "…"
			break
		}
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsGraphic(r) || invisible(r) || emojiByDefault(r):
			return r
		}
		return -1
	}, norm.NFC.String(text))
}

// invisible characters only change how their neighbours look. The range at the end spells the flags of regions.
func invisible(r rune) bool {
	return r == nonJoiner || r == joiner || unicode.Is(unicode.Variation_Selector, r) || r >= 0xe0020 && r <= 0xe007f
}

// emojiByDefault is Unicode's Emoji_Presentation, widened to the whole of the pictographs' blocks.
func emojiByDefault(r rune) bool {
	const older = "⌚⌛⏩⏪⏫⏬⏰⏳◽◾☔☕♈♉♊♋♌♍♎♏♐♑♒♓♿⚓⚡⚪⚫⚽⚾⛄⛅⛎⛔⛪⛲⛳⛵⛺⛽✅✊✋✨❌❎❓❔❕❗➕➖➗➰➿⬛⬜⭐⭕"
	return r >= 0x1f000 && r <= 0x1faff || r >= '⌚' && r <= '⭕' && strings.ContainsRune(older, r)
}

func isEmoji(cluster []rune) bool {
	if slices.Contains(cluster, asText) && cluster[0] < 0x1f000 {
		return false
	}
	return slices.ContainsFunc(cluster, func(r rune) bool { return r == asEmoji || r == keycap || emojiByDefault(r) })
}

func flagLetter(r rune) bool { return r >= 0x1f1e6 && r <= 0x1f1ff }

// clusters gives the start and end of each piece of text that is never split: a letter with its marks, or one emoji.
func clusters(text []rune) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for start, end := 0, 1; start < len(text); start, end = end, end+1 {
			if end < len(text) && flagLetter(text[start]) && flagLetter(text[end]) {
				end++
			}
			for end < len(text) && clings(text[end-1], text[end]) {
				end++
			}
			if !yield(start, end) {
				return
			}
		}
	}
}

func clings(before, r rune) bool {
	if r < 0x300 || before == ' ' {
		return false
	}
	skinTone := r >= 0x1f3fb && r <= 0x1f3ff
	conjunct := before >= 0x900 && before < 0xd80 && before&0x7f == 0x4d // after an Indic virama
	thaiVowel := strings.ContainsRune("เแโใไ", before) && unicode.Is(unicode.Thai, r) || strings.ContainsRune("ะาำ", r)
	return unicode.IsMark(r) || invisible(r) || before == joiner || skinTone || conjunct || thaiVowel
}

func ideographic(r rune) bool {
	return r >= 0x2e80 && (unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) || r >= 0x3000 && r < 0x3100 || r>>8 == 0xff)
}

// mayBreak says whether a line may end between two clusters.
func mayBreak(before, after rune) bool {
	const neverFirst, neverLast = " ,.!?:;)]、。，．！？：；）」』】》〉”’…ー々ぁぃぅぇぉっゃゅょァィゥェォッャュョ", "([（「『【《〈“‘"
	switch {
	case before == ' ':
		return after != ' '
	case ideographic(before) || ideographic(after):
		return !strings.ContainsRune(neverFirst, after) && !strings.ContainsRune(neverLast, before)
	}
	return false
}

// needsShaping is false for the scripts whose letters stand side by side, unchanged.
func needsShaping(r rune) bool {
	return !unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic, unicode.Common, unicode.Hangul) && !ideographic(r)
}
