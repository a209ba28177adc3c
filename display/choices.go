package display

import "image"

// MaxChoices is how many buttons a card has room for, and MaxChoiceLength how many characters each has.
const MaxChoices, MaxChoiceLength = 6, 60

// choices puts large buttons at the foot of the box, and returns what is left of it.
func (l *layout) choices(labels []string, box image.Rectangle) image.Rectangle {
	labels = labels[:min(len(labels), MaxChoices)]
	if len(labels) == 0 {
		return box
	}
	columns := [...]int{1, 2, 3, 2, 3, 3}[len(labels)-1]
	if box.Dx() < box.Dy() {
		columns = (len(labels) + 2) / 3
	}
	rows, gap := (len(labels)+columns-1)/columns, l.em*2/3
	cell := image.Pt((box.Dx()+gap)/columns, min(5*l.em+gap, box.Dy()*3/5/rows))
	top, inside := box.Max.Y+gap-rows*cell.Y, cell.Sub(image.Pt(gap+l.em, gap+l.em/3))
	size := l.em * 7 / 4
	for _, label := range labels {
		_, size = l.typeface.fit(label, size, inside)
	}
	for i, label := range labels {
		row, column := i/columns, i%columns
		empty := max(0, (row+1)*columns-len(labels))
		corner := image.Pt(box.Min.X+column*cell.X+empty*cell.X/2, top+row*cell.Y)
		button := image.Rectangle{corner, corner.Add(cell).Sub(image.Pt(gap, gap))}
		l.buttons = append(l.buttons, button)
		l.pill(button, l.em, night.mix(sky, 0.26))
		lines, _ := l.typeface.fit(label, size, inside)
		l.centre(lines, button.Min.X+button.Dx()/2, button.Min.Y+(button.Dy()-len(lines)*lineHeight(size))/2, size, paper)
	}
	box.Max.Y = top - gap
	return box
}
