package display

import (
	"image"
	"strings"
)

const maxText, minTextSize = 600, 11

// typeface sets text at any size, in pixels, in the built-in font where it has the letter.
type typeface struct {
	fonts fonts

	shaped       map[styledText]shaped
	shapedGlyphs int
	stamps       map[stampKey]stamp
	stampBytes   int
}

// release lets go of the installed fonts, and of all that was made from them.
func (t *typeface) release() {
	t.fonts.release()
	*t = typeface{fonts: t.fonts}
}

func (t *typeface) width(text string, size int) int { return pixels(t.shape(text, 0).width, size) }

func lineHeight(size int) int { return size * 27 / 20 }

// fit wraps plain text at the largest size, up to the given one, at which it fits
// the box. If the smallest is too large, the text is cut.
func (t *typeface) fit(text string, size int, box image.Point) ([]string, int) {
	var p paragraph
	p.add(strings.Join(strings.Fields(printable(text, maxText)), " "), 0)
	t.fonts.find(p.text)
	for size = max(size, minTextSize); ; size = max(size*7/8, minTextSize) {
		var lines []string
		for _, line := range t.wrap(p, size, box.X) {
			lines = append(lines, string(p.text[line.start:line.end]))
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

// A paragraph has a style for each character.
type paragraph struct {
	text  []rune
	looks []style
}

func (p *paragraph) add(text string, look style) {
	for _, r := range text {
		p.text, p.looks = append(p.text, r), append(p.looks, look)
	}
}

// A span is a stretch of a paragraph.
type span struct {
	start, end int
	midWord    bool // it ends within a word
}

// measure is a span's width in units.
func (t *typeface) measure(p paragraph, start, end int) (width int) {
	for i := start + 1; i <= end; i++ {
		if i == end || p.looks[i] != p.looks[start] {
			width += t.shape(string(p.text[start:i]), p.looks[start]).width
			start = i
		}
	}
	return width
}

// words cuts a paragraph wherever a line may end. Each keeps the spaces after it.
func (p paragraph) words() (list []span) {
	for start, end := range clusters(p.text) {
		if start == 0 || mayBreak(p.text[start-1], p.text[start]) {
			list = append(list, span{start: start})
		}
		list[len(list)-1].end = end
	}
	return list
}

// wrap breaks between words, and within one that is wider than a line. No line ends in a space.
func (t *typeface) wrap(p paragraph, size, width int) (lines []span) {
	room, used := width*unit/size, 0
	place := func(start, end, needs int, midWord bool) {
		if len(lines) == 0 || used > 0 && used+needs > room {
			if len(lines) > 0 {
				lines[len(lines)-1].midWord = midWord
			}
			lines, used = append(lines, span{start: start}), 0
		}
		lines[len(lines)-1].end = end
		used += needs
	}
	for _, word := range p.words() {
		inked := word.end
		for inked > word.start && p.text[inked-1] == ' ' {
			inked--
		}
		if needs := t.measure(p, word.start, inked); needs <= room {
			place(word.start, inked, needs, false)
		} else {
			for start, end := range clusters(p.text[word.start:inked]) {
				place(word.start+start, word.start+end, t.measure(p, word.start+start, word.start+end), true)
			}
		}
		used += t.measure(p, inked, word.end)
	}
	return lines
}
