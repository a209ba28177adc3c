package input

import "math"

// slop is how far a tap may wander, as a share of the panel. Resistive panels jitter.
const slop = 0.04

// A Point is a place on the panel before any rotation: from 0 at its left or top to 1 at its right or bottom.
type Point struct{ X, Y float64 }

type phase int

const (
	lifted phase = iota
	pressing
	dragging
	spoilt // by a second finger, as of a palm or a cloth, or by lost events
)

// A touchscreen turns one device's events into taps and drags.
type touchscreen struct {
	place   func(x, y int32) Point
	tapped  func(Point)
	dragged func(by Point)
	// state asks the device where its fingers are, as events. It is empty if the device will not say.
	state func() []event

	fingers fingers
	phase   phase
	id      int32
	from    Point
}

// resync starts from the device's own state. A finger that is down already does nothing.
func (t *touchscreen) resync() {
	t.fingers, t.phase = fingers{}, lifted
	for _, e := range t.state() {
		t.fingers.take(e)
	}
	if _, count := t.fingers.report(); count > 0 {
		t.phase = spoilt
	}
}

func (t *touchscreen) take(e event) {
	switch {
	case e.kind == evSyn && e.code == synDropped:
		t.resync()
	case e.kind == evSyn && e.code == synReport:
		t.follow(t.fingers.report())
	default:
		t.fingers.take(e)
	}
}

func (t *touchscreen) follow(finger contact, count int) {
	switch {
	case count == 0:
		if t.phase == pressing {
			t.tapped(t.from)
		}
		t.phase = lifted
	case count > 1 || t.phase == spoilt || t.phase != lifted && finger.id != t.id:
		t.phase = spoilt
	case !finger.placed():
	case t.phase == lifted:
		t.phase, t.id, t.from = pressing, finger.id, t.place(finger.x, finger.y)
	default:
		now := t.place(finger.x, finger.y)
		by := Point{now.X - t.from.X, now.Y - t.from.Y}
		if by != (Point{}) && (t.phase == dragging || math.Hypot(by.X, by.Y) > slop) {
			t.phase, t.from = dragging, now
			t.dragged(by)
		}
	}
}
