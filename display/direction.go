package display

import (
	"slices"
	"strings"
	"unicode"

	"github.com/go-text/typesetting/bidi"
)

func rightToLeftLetter(r rune) bool {
	return r >= 0x590 && unicode.IsLetter(r) && unicode.In(r, unicode.Hebrew, unicode.Arabic, unicode.Syriac, unicode.Thaana, unicode.Nko)
}

// direction is that of the first letter.
func direction(text []rune) style {
	if first := slices.IndexFunc(text, unicode.IsLetter); first >= 0 && rightToLeftLetter(text[first]) {
		return rightToLeft
	}
	return leftToRight
}

// levels gives each character's depth in Unicode's bidirectional algorithm. An odd one runs from right to left.
func levels(text []rune, along style) []uint8 {
	depths, base := make([]uint8, len(text)), bidi.RightToLeft
	if along != rightToLeft {
		if !slices.ContainsFunc(text, rightToLeftLetter) {
			return depths
		}
		base = bidi.LeftToRight
	}
	runs := new(bidi.Paragraph).Segment(text, base)
	for i := range runs.NumRuns() {
		run := runs.Run(i)
		if base == bidi.LeftToRight && run.Level == 2 { // the library joins a number to the left-to-right words after it
			run.End = run.Start + numberLength(text[run.Start:run.End])
		}
		for at := run.Start; at < run.End; at++ {
			depths[at] = uint8(run.Level)
		}
	}
	return depths
}

func numberLength(text []rune) (length int) {
	for i, r := range text {
		if unicode.IsDigit(r) || unicode.Is(unicode.Sc, r) || strings.ContainsRune("%°#", r) {
			length = i + 1
		} else if !strings.ContainsRune(".,:/+-٫٬", r) {
			break
		}
	}
	return length
}

// A piece is a stretch of a line that has one direction, and is set in one way.
type piece struct {
	start, end int
	level      uint8
}

func (p piece) direction() style {
	if p.level%2 == 1 {
		return rightToLeft
	}
	return leftToRight
}

// pieces cuts a line where its level changes, or differs says so of a character and the one before.
// It orders them for painting from the left.
func pieces(depths []uint8, differs func(i int) bool) (list []piece) {
	for i, level := range depths {
		if i == 0 || level != depths[i-1] || differs(i) {
			list = append(list, piece{start: i, level: level})
		}
		list[len(list)-1].end = i + 1
	}
	for level := uint8(2); level > 0; level-- { // printable drops the controls that would nest deeper
		for start := 0; start < len(list); {
			end := start
			for end < len(list) && list[end].level >= level {
				end++
			}
			slices.Reverse(list[start:end])
			start = end + 1
		}
	}
	return list
}
