package display

import (
	"slices"
	"strings"
	"unicode"
)

func rightToLeft(r rune) bool {
	return unicode.In(r, unicode.Hebrew, unicode.Arabic) && !unicode.IsDigit(r)
}

func leftToRight(r rune) bool { return (unicode.IsLetter(r) || unicode.IsDigit(r)) && !rightToLeft(r) }

func startsRightToLeft(text string) bool {
	first := strings.IndexFunc(text, rightToLeft)
	return first >= 0 && !strings.ContainsFunc(text[:first], unicode.IsLetter)
}

// visualOrder arranges one line for painting from the left. It handles one
// level of opposite direction, not the whole of Unicode's algorithm.
func visualOrder(line string) string {
	if !strings.ContainsFunc(line, rightToLeft) {
		return line
	}
	letters, along, against := []rune(line), leftToRight, rightToLeft
	if startsRightToLeft(line) {
		slices.Reverse(letters)
		along, against = against, along
		for i, r := range letters {
			if n := strings.IndexRune("()[]", r); n >= 0 {
				letters[i] = rune("()[]"[n^1])
			}
		}
	}
	for start := 0; start < len(letters); start++ {
		end := start
		for i := start; against(letters[start]) && i < len(letters) && !along(letters[i]); i++ {
			if against(letters[i]) {
				end = i
			}
		}
		slices.Reverse(letters[start : end+1])
		start = end
	}
	return string(letters)
}
