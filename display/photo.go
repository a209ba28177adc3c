package display

import (
	"image"
	"slices"
	"strings"
	"time"
)

// backdrop is the picture that goes from edge to edge, if any: the slideshow's, or a photo that is a whole card.
// A card's margins would cost a copy of it, which is 7 MiB at 1920×1080. Timers would hide its lower third, so then it has them.
func backdrop(s Scene, screen image.Point) image.Image {
	if s.Mode == Clock {
		return s.Photo
	}
	if c := s.Card; s.Mode == CardMode && strings.TrimSpace(c.Title+c.Text) == "" && len(c.Choices) == 0 && s.Timers.count == 0 {
		if photo, ok := c.Image.(*image.YCbCr); ok && fills(photo, screen) {
			return photo
		}
	}
	return nil
}

func fills(img image.Image, screen image.Point) bool {
	size := img.Bounds().Size()
	return size.X == screen.X && size.Y <= screen.Y || size.Y == screen.Y && size.X <= screen.X
}

// photo fills the screen, under whatever is laid out after it.
func (l *layout) photo(img image.Image) {
	size, screen := img.Bounds().Size(), l.screen.Size()
	if !fills(img, screen) || img.Bounds().Min != (image.Point{}) { // one that fills it is drawn with no copy
		size = fitted(size, screen)
		img = resample(img, size)
	}
	corner := screen.Sub(size).Div(2)
	l.background = 0
	l.marks = append(l.marks, mark{box: image.Rectangle{corner, corner.Add(size)}, image: img})
}

// overPhoto puts a band between the photo, which is the first mark, and what has been laid out under the stage.
func (l *layout) overPhoto(s Scene, t time.Time) {
	if l.stage.Max.Y < l.screen.Max.Y {
		box := image.Rect(-l.em, l.stage.Max.Y-l.em/3, l.screen.Max.X+l.em, l.screen.Max.Y+l.em)
		l.marks = slices.Insert(l.marks, 1, mark{box: box, colour: night, size: 1})
	}
	if s.Mode == Clock {
		l.smallClock(s, t)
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
