package input

// maxSlots is how many fingers are told apart.
const maxSlots = 32

// A contact is a finger, in the device's own units.
type contact struct {
	id         int32 // new for each touch of a slot
	x, y       int32
	hasX, hasY bool
	down       bool
}

func (c contact) placed() bool { return c.hasX && c.hasY }

// fingers follows all three of the kernel's protocols: single touch, and multi-touch with slots (B) or without (A).
// The kernel leaves out a value that has not changed, so positions outlast their touch.
type fingers struct {
	single contact
	slots  [maxSlots]contact
	slot   int32
	// A multi-touch device also reports as a single-touch one, which is then ignored.
	slotted, listing bool
	listed           []contact // protocol A's, in this report
}

// take is for every event but the one that ends a report.
func (f *fingers) take(e event) {
	switch {
	case e.kind == evKey && (e.code == btnTouch || e.code == btnLeft):
		f.single.down = e.value != 0
	case e.kind == evSyn && e.code == synMTReport:
		if f.slots[0].placed() && len(f.listed) < maxSlots {
			f.listed = append(f.listed, f.slots[0])
		}
		f.listing, f.slots[0] = true, contact{}
	case e.kind != evAbs:
	case e.code == absX:
		f.single.x, f.single.hasX = e.value, true
	case e.code == absY:
		f.single.y, f.single.hasY = e.value, true
	case e.code == absSlot:
		f.slot = e.value
	case f.slot < 0 || f.slot >= maxSlots:
	case e.code == absMTX:
		f.slots[f.slot].x, f.slots[f.slot].hasX = e.value, true
	case e.code == absMTY:
		f.slots[f.slot].y, f.slots[f.slot].hasY = e.value, true
	case e.code == absTrackingID:
		f.slotted = true
		f.slots[f.slot].id, f.slots[f.slot].down = e.value, e.value >= 0
	}
}

// report ends a report. It gives the first finger that is down, and counts them all.
func (f *fingers) report() (first contact, count int) {
	switch {
	case f.listing:
		count = len(f.listed)
		if count > 0 {
			first = f.listed[0]
		}
		f.listed = f.listed[:0]
	case f.slotted:
		for _, c := range f.slots {
			if !c.down {
				continue
			}
			if count++; count == 1 {
				first = c
			}
		}
	case f.single.down:
		first, count = f.single, 1
	}
	return first, count
}
