package display

import (
	"image"
	"time"
)

// ChoiceAt says which of a card's Choices is under a touch. The touch is in the panel's own coordinates, before
// rotation: from 0 at its left or top to 1 at its right or bottom. It is false unless that card is what the room sees.
func (s *Screen) ChoiceAt(card *Card, x, y float64) (index int, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.picture == nil || s.scene.Card != card {
		return 0, false
	}
	touch := s.upright(x, y)
	for i, button := range s.picture.layout.buttons {
		if touch.In(button) {
			return i, true
		}
	}
	return 0, false
}

// Drag scrolls a long card with a finger that has moved by dx and dy, in ChoiceAt's coordinates.
func (s *Screen) Drag(dx, dy float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.picture != nil {
		s.picture.dragged += s.upright(dx, dy).Y - s.upright(0, 0).Y
		s.lastDrag = time.Now()
		s.nudge()
	}
}

// LastDrag is when Drag last reached a screen, or zero.
func (s *Screen) LastDrag() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastDrag
}

// upright is the picture's pixel at a place on the panel.
func (s *Screen) upright(x, y float64) image.Point {
	for range s.rotate / 90 {
		x, y = y, 1-x
	}
	size := s.picture.bounds.Size()
	return image.Pt(int(x*float64(size.X)), int(y*float64(size.Y)))
}
