package display

import (
	"image"
	"slices"
	"time"
)

// photo fills the screen, under whatever is laid out after it.
func (l *layout) photo(img image.Image) {
	size, screen := img.Bounds().Size(), l.screen.Size()
	fills := size.X == screen.X && size.Y <= screen.Y || size.Y == screen.Y && size.X <= screen.X
	if !fills || img.Bounds().Min != (image.Point{}) { // one that fills it is drawn with no copy
		size = fitted(size, screen)
		img = resample(img, size)
	}
	corner := screen.Sub(size).Div(2)
	l.background = 0
	l.marks = append(l.marks, mark{box: image.Rectangle{corner, corner.Add(size)}, image: img})
}

// band keeps what has been laid out under the stage legible over the photo, which is the first mark.
func (l *layout) band() {
	if l.stage.Max.Y < l.screen.Max.Y {
		box := image.Rect(-l.em, l.stage.Max.Y-l.em/3, l.screen.Max.X+l.em, l.screen.Max.Y+l.em)
		l.marks = slices.Insert(l.marks, 1, mark{box: box, colour: night, size: 1})
	}
}

// smallClock goes in the stage's lower left corner, on a plate that keeps it legible over any photo.
func (l *layout) smallClock(s Scene, t time.Time) {
	digits, half, date := clockWords(s, t)
	if half != "" {
		digits += " " + half
	}
	large, pad := l.em*12/5, l.em*2/3
	width := max(l.typeface.width(digits, large), l.typeface.width(date, l.em))
	plate := image.Rect(0, -lineHeight(large)-lineHeight(l.em)-pad, width+2*pad, 0).
		Add(image.Pt(l.em, l.stage.Max.Y-l.em)).Add(l.wander(l.em/2, l.em/2))
	l.pill(plate, pad, night)
	middle, top := plate.Min.X+plate.Dx()/2, plate.Min.Y+pad/3
	l.centre([]string{digits}, middle, top, large, paper)
	l.centre([]string{date}, middle, top+lineHeight(large), l.em, haze)
}
