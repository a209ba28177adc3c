package display

import (
	"cmp"
	"image"
	"slices"
)

func (p *page) table(b block) {
	gutter := min(p.size, p.width/(4*len(b.aligns)))
	widths := p.columnWidths(b, p.width-gutter*(len(b.aligns)-1))
	var headings []rune
	total := -gutter
	for i, cell := range b.rows[0] {
		headings = append(headings, cell.text...)
		total += widths[i] + gutter
	}
	along, pad := direction(headings), p.size/6
	across := p.mirror(image.Rect(0, 0, total, 0), along)
	for n, row := range b.rows {
		x, top, colour, strength := 0, p.height+pad, paper, 0.22
		if n == 0 {
			colour, strength = amber, 0.6
		}
		for i, cell := range row {
			in, own := strip{x, x + widths[i], b.aligns[i]}, direction(cell.text)
			if own != along { // the cell keeps its place, and its words their own order
				in = strip{p.width - in.to, p.width - in.from, atEnd - in.align}
			}
			widest := p.widest
			p.height = max(p.height, p.paragraph(cell, own, in, top, p.size, colour)+pad)
			p.widest = max(widest, total)
			x += widths[i] + gutter
		}
		if n < len(b.rows)-1 {
			p.line(p.height, across.Min.X, across.Max.X, strength)
		}
	}
}

// columnWidths gives narrow columns all that they need, and shares the rest among the wide ones.
func (p *page) columnWidths(b block, room int) []int {
	widths, order := make([]int, len(b.aligns)), make([]int, len(b.aligns))
	for i := range widths {
		order[i] = i
		for _, row := range b.rows {
			widths[i] = max(widths[i], pixels(p.typeface.measure(row[i], 0, len(row[i].text)), p.size)+1)
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(widths[i], widths[j]) })
	for done, i := range order {
		widths[i] = min(widths[i], room/(len(order)-done))
		room -= widths[i]
	}
	return widths
}
