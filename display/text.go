package display

import (
	"cmp"
	"image"
	"strings"
	"unicode"

	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
	"golang.org/x/text/unicode/norm"
)

const maxText, minTextSize = 600, 11

// typeface sets text at any size, in pixels, in the built-in font where it has the letter.
type typeface struct {
	font  *opentype.Font
	spare spareFonts
	faces map[sizedFont]font.Face
}

type sizedFont struct {
	font *opentype.Font
	size int
}

func (t *typeface) face(r rune, size int) font.Face {
	key := sizedFont{cmp.Or(t.spare.of[r], t.font), size}
	if t.faces[key] == nil {
		if len(t.faces) >= 16 { // each keeps its own buffers
			clear(t.faces)
		}
		t.faces[key], _ = opentype.NewFace(key.font, &opentype.FaceOptions{Size: float64(size), DPI: 72}) // never fails
	}
	return t.faces[key]
}

// release lets go of the installed fonts.
func (t *typeface) release() {
	t.spare.release()
	clear(t.faces)
}

func (t *typeface) width(text string, size int) int {
	var sum fixed.Int26_6
	for _, r := range text {
		advance, _ := t.face(r, size).GlyphAdvance(r)
		sum += advance
	}
	return sum.Ceil()
}

func lineHeight(size int) int { return size * 27 / 20 }

// fit wraps text at the largest size, up to the given one, at which it fits
// the box. If the smallest is too large, the text is cut.
func (t *typeface) fit(text string, size int, box image.Point) ([]string, int) {
	return t.fitParagraphs([]string{text}, size, box)
}

// fitParagraphs starts a new line for each.
func (t *typeface) fitParagraphs(paragraphs []string, size int, box image.Point) ([]string, int) {
	t.spare.find(printable(strings.Join(paragraphs, " ")), t.font)
	for size = max(size, minTextSize); ; size = max(size*7/8, minTextSize) {
		var lines []string
		for _, paragraph := range paragraphs {
			lines = append(lines, t.wrap(strings.Fields(printable(paragraph)), size, box.X)...)
		}
		room := max(1, box.Y/lineHeight(size))
		if len(lines) <= room {
			return lines, size
		}
		if size == minTextSize {
			last := []rune(lines[room-1])
			for len(last) > 0 && t.width(string(last)+"…", size) > box.X {
				last = last[:len(last)-1]
			}
			return append(lines[:room-1], string(last)+"…"), size
		}
	}
}

// wrap breaks between words, and within one that is wider than a line.
func (t *typeface) wrap(words []string, size, width int) []string {
	var lines []string
	for _, word := range words {
		if n := len(lines) - 1; n >= 0 && t.width(lines[n]+" "+word, size) <= width {
			lines[n] += " " + word
			continue
		}
		start, used := 0, fixed.Int26_6(0)
		for i, r := range word {
			advance, _ := t.face(r, size).GlyphAdvance(r)
			used += advance
			if used.Ceil() > width && i > start {
				lines, start, used = append(lines, word[start:i]), i, advance
			}
		}
		lines = append(lines, word[start:])
	}
	return lines
}

// printable composes accents, drops what has no shape, and limits the length.
func printable(text string) string {
	count := 0
	for i := range text {
		count++
		if count > maxText {
			text = text[:i] + "…"
			break
		}
	}
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsGraphic(r) || unicode.Is(unicode.Mn, r) && !unicode.In(r, unicode.Thai, unicode.Lao, unicode.Devanagari):
			return -1
		}
		return r
	}, norm.NFC.String(text))
}

// text paints one line from the left end of its baseline.
func (b *brush) text(t *typeface, text string, size, x, baseline int, c rgb) {
	dot, colour := fixed.P(x, baseline), c.lanes()
	for _, r := range visualOrder(text) {
		box, mask, corner, advance, _ := t.face(r, size).Glyph(dot, r)
		dot.X += advance
		alpha, ok := mask.(*image.Alpha)
		if !ok {
			continue
		}
		seen, shift := box.Intersect(b.clip), corner.Sub(box.Min)
		for y := seen.Min.Y; y < seen.Max.Y; y++ {
			row := b.row(seen, y)
			for i, a := range alpha.Pix[alpha.PixOffset(seen.Min.X+shift.X, y+shift.Y):][:seen.Dx()] {
				blend(row[i*4:], colour, uint64(a)+uint64(a>>7))
			}
		}
	}
}
