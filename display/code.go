package display

import "image"

// code draws a pairing code in the clock's digits, as large as fits. Anything but a digit is a gap.
func (l *layout) code(code string) {
	const caption, digitStep, gapStep = "Pairing code", 78, 45 // hundredths of the digits' height
	advance := func(r rune) int {
		if r < '0' || r > '9' {
			return gapStep
		}
		return digitStep
	}
	width := 1
	for _, r := range code {
		width += advance(r)
	}
	tall := min((l.stage.Dx()-3*l.em)*100/width, l.stage.Dy()/3)
	size := l.em * 3 / 2
	head := lineHeight(size) + l.em
	shift := l.wander(l.em/2, l.em)
	middle, y := l.stage.Dx()/2+shift.X, l.stage.Min.Y+(l.stage.Dy()-head-tall)/2+shift.Y
	l.centre([]string{caption}, middle, y, size, haze)
	x, inked, pad := middle-width*tall/200, int(float64(tall)*digitWidth), int(float64(tall)*digitPen)
	for _, r := range code {
		step := advance(r) * tall / 100
		if advance(r) == digitStep {
			box := image.Rect(0, 0, inked, tall).Add(image.Pt(x+(step-inked)/2, y+head))
			l.marks = append(l.marks, mark{box: box.Inset(-pad), colour: amber, size: tall, symbol: symbol(r)})
		}
		x += step
	}
}
