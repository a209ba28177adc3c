package display

import (
	"image"
	"slices"
)

// A page is a card's words, set from 0,0 down as far as they need.
type page struct {
	typeface *typeface
	size     int // of ordinary text
	width    int

	marks   []mark
	height  int
	widest  int  // how much of the width is used
	cramped bool // a word had to be broken
}

// setPage sets blocks at a size, within a width.
func (t *typeface) setPage(blocks []block, size, width int, align alignment) *page {
	p := &page{typeface: t, size: size, width: width}
	hang := size * 9 / 10 // the room for a list's markers
	for _, b := range blocks {
		if b.kind == item && b.marker != "•" {
			hang = max(hang, t.width(b.marker, size)+size*2/5)
		}
	}
	for i, b := range blocks {
		if i > 0 && b.kind != gap && (b.kind != listing || blocks[i-1].kind != listing) {
			p.height += size / 8
		}
		along, top := direction(b.text.text), p.height
		indent := min(b.level*hang, width/2)
		switch b.kind {
		case gap:
			p.height += size * 2 / 5
		case rule:
			p.line(p.height+size/3, 0, width, 0.4)
			p.height += size * 2 / 3
		case heading:
			if i > 0 {
				top += size / 4
			}
			p.height = p.paragraph(b.text, along, strip{0, width, atStart}, top, size*max(20, 28-3*b.level)/20, amber)
		case quote:
			p.height = p.paragraph(b.text, along, strip{size * 3 / 4, width, atStart}, top, size, haze.mix(paper, 0.5))
			p.add(mark{box: p.mirror(image.Rect(0, top, max(2, size/7), p.height), along), size: 1, colour: night.mix(haze, 0.6)})
		case listing:
			p.height = p.paragraph(b.text, leftToRight, strip{0, width, atStart}, top, size*9/10, paper)
			p.height = max(p.height, top+lineHeight(size*9/10))
		case table:
			p.table(b)
		case item:
			var marker paragraph
			marker.add(b.marker, 0)
			p.paragraph(marker, along, strip{max(0, indent-hang), indent - size/3, atEnd}, top, size, amber)
			fallthrough
		case prose:
			p.height = p.paragraph(b.text, along, strip{indent, width, align}, top, size, paper)
		}
	}
	return p
}

// A strip is a place for text, measured from the side at which its lines start.
type strip struct {
	from, to int
	align    alignment
}

func (p *page) mirror(r image.Rectangle, along style) image.Rectangle {
	if along == rightToLeft {
		r.Min.X, r.Max.X = p.width-r.Max.X, p.width-r.Min.X
	}
	return r
}

func (p *page) add(m mark) { p.marks = append(p.marks, m) }

// line rules across the page.
func (p *page) line(y, from, to int, strength float64) {
	p.add(mark{box: image.Rect(from, y, to, y+max(1, p.size/20)), size: 1, colour: night.mix(haze, strength)})
}

// paragraph sets text downwards from y, and returns where it ends.
func (p *page) paragraph(text paragraph, along style, in strip, y, size int, colour rgb) int {
	t, depths := p.typeface, levels(text.text, along)
	for _, line := range t.wrap(text, size, in.to-in.from) {
		letters, looks := text.text[line.start:line.end], text.looks[line.start:line.end]
		first, pen := len(p.marks), 0
		for _, part := range pieces(depths[line.start:line.end], func(i int) bool { return looks[i] != looks[i-1] }) {
			m := mark{text: string(letters[part.start:part.end]), look: looks[part.start] | part.direction(), size: size, colour: colour}
			left := pixels(pen, size)
			pen += t.shape(m.text, m.look).width
			m.box = image.Rect(left, y, pixels(pen, size), y+lineHeight(size))
			p.styled(m)
		}
		width := pixels(pen, size)
		x := in.from + (in.to-in.from-width)*int(in.align)/2
		x = p.mirror(image.Rect(x, 0, x+width, 0), along).Min.X
		for i := range p.marks[first:] {
			p.marks[first+i].box = p.marks[first+i].box.Add(image.Pt(x, 0))
		}
		p.widest = max(p.widest, in.from+width)
		p.cramped = p.cramped || line.midWord && !slices.ContainsFunc(letters, needsShaping) // Thai has no spaces to break at
		y += lineHeight(size)
	}
	return y
}

func (p *page) styled(m mark) {
	switch {
	case m.look&code != 0:
		m.colour = mint
	case m.look&struck != 0:
		m.colour = haze
	case m.look&bold != 0 && m.colour == paper:
		m.colour = paper.mix(amber, 0.35)
	}
	p.add(m)
	if m.look&struck != 0 {
		y := m.box.Min.Y + m.size*7/10
		p.add(mark{box: image.Rect(m.box.Min.X, y, m.box.Max.X, y+max(1, m.size/14)), size: 1, colour: m.colour})
	}
}
