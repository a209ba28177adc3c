package display

import (
	"slices"
	"strings"

	"golang.org/x/image/font"

	"comstar/internal/platform/harfbuzz"
)

// style is how text is set. With no direction, it takes that of its first letter.
type style uint8

const (
	bold style = 1 << iota
	italic
	code
	struck
	leftToRight
	rightToLeft
)

const (
	// unit is the font's size in the measures of shaped text, which hold for every size in pixels.
	unit = harfbuzz.Em
	// boldness is how much wider a bold stroke is. Bold and italic are made from the plain outlines, so every script has them.
	boldness = unit / 20
	// maxShaped is how many glyphs are remembered.
	maxShaped = 8192
)

type glyph struct {
	font *fontFile
	harfbuzz.Glyph
}

// shaped is a line's glyphs, from the left.
type shaped struct {
	glyphs []glyph
	width  int
}

type styledText struct {
	text string
	look style
}

func pixels(units, size int) int { return (units*size + unit - 1) / unit }

func (t *typeface) shape(text string, look style) shaped {
	key := styledText{text, look}
	line, known := t.shaped[key]
	if known {
		return line
	}
	letters, along := []rune(text), look&(leftToRight|rightToLeft)
	if along == 0 {
		along = direction(letters)
	}
	t.fonts.find(letters)
	chosen := make([]*fontFile, len(letters))
	for start, end := range clusters(letters) {
		f := t.fonts.choose(letters[start:end], look)
		for i := start; i < end; i++ {
			chosen[i] = f
		}
	}
	line.glyphs = make([]glyph, 0, len(letters))
	for _, p := range pieces(levels(letters, along), func(i int) bool { return chosen[i] != chosen[i-1] }) {
		for _, g := range t.glyphs(chosen[p.start], letters[p.start:p.end], p.direction() == rightToLeft) {
			if look&bold != 0 && g.Advance > 0 {
				g.Advance += boldness
			}
			line.glyphs = append(line.glyphs, glyph{chosen[p.start], g})
			line.width += int(g.Advance)
		}
	}
	if t.shaped == nil || t.shapedGlyphs > maxShaped {
		t.shaped, t.shapedGlyphs = map[styledText]shaped{}, 0
	}
	t.shaped[key] = line
	t.shapedGlyphs += len(line.glyphs) + 4 // for the entry itself
	return line
}

// glyphs sets letters of one font and direction.
func (t *typeface) glyphs(f *fontFile, letters []rune, reversed bool) (list []harfbuzz.Glyph) {
	if (f == t.fonts.open[emojiFont] || slices.ContainsFunc(letters, needsShaping)) && f.shaping() != nil {
		return f.shaper.Shape(letters, reversed)
	}
	const mirrored = "()[]{}<>"
	for i, r := range letters {
		if at := strings.IndexRune(mirrored, r); reversed && at >= 0 {
			r = rune(mirrored[at^1])
		}
		id, _ := f.GlyphIndex(&t.fonts.buffer, r) // 0 is a box
		if invisible(r) || id == 0 && i > 0 && clings(letters[i-1], r) {
			continue
		}
		advance, _ := f.GlyphAdvance(&t.fonts.buffer, id, unit, font.HintingNone)
		list = append(list, harfbuzz.Glyph{ID: uint16(id), Advance: int32(advance)})
	}
	if reversed {
		slices.Reverse(list)
	}
	return list
}
