package tunnel

import (
	"cmp"
	"time"
)

const (
	minWindow = 8 << 10
	maxWindow = 4 << 20
	// minPiece is the least that bulk data is cut into. A frame of this size is acknowledged at once.
	minPiece = 2 << 10
	maxPiece = 64 << 10
	// minTarget is a round trip too short to notice. Aiming lower would let jitter starve a local link.
	minTarget = 10 * time.Millisecond
	// minEpoch is long enough to hold a round trip that jitter has spared.
	minEpoch = 100 * time.Millisecond
	// rebaseGap is the least time between two findings that the route has grown longer.
	rebaseGap = 5 * time.Second
	// opposedGap takes its place while bulk data flows both ways, when each end would keep outbidding the other's queue.
	opposedGap = 2 * time.Minute
)

// A window is how much bulk data may be unacknowledged: the link's rate, times a round trip with a short queue.
// It grows at once, but shrinks only to the best that a whole epoch has seen, so that jitter is not taken for a queue.
type window struct {
	size   float64
	base   time.Duration // a round trip with no queue
	boost  float64       // the share of base that is aimed for on top, while the link seems to have room
	jitter time.Duration // by how much the mean trip exceeds the shortest
	epoch  epoch

	peak      float64 // the best rate since the last rebase
	slumps    int     // epochs in a row that were slow, and yet late
	rebasedAt time.Time
	opposedAt time.Time // when bulk data last came the other way
}

type epoch struct {
	ends time.Time
	size float64 // the largest that a trip called for
	rate float64 // the best, in bytes a second

	// Of the trips with the window full.
	count        int
	least, total time.Duration
}

func newWindow() window { return window{size: 32 << 10, boost: maxBoost} }

const minBoost, maxBoost = 1.0 / 64, 1.0 / 3

// target is the round trip to aim for. A link with jitter needs a longer queue to stay busy.
func (w *window) target() time.Duration {
	return max(w.base+min(max(w.jitter, w.base/20), w.base/3), minTarget)
}

// piece is how much to write at a time: a quarter of the queue that is aimed for, since a small call waits behind one.
func (w *window) piece() int {
	if w.base == 0 {
		return minPiece
	}
	queue := w.size * (1 - w.base.Seconds()/w.target().Seconds())
	return min(max(int(queue/4), minPiece), maxPiece)
}

// spacing spreads a window's pieces over just under a round trip, since sent together they would be a queue.
// It guesses a long trip for the first pieces, so that they are timed one by one.
func (w *window) spacing(size int) time.Duration {
	return time.Duration(float64(cmp.Or(w.base, minEpoch)) * float64(size) / w.size * 31 / 32)
}

// observe takes the round trip of a piece, and how much was in flight once it was sent.
func (w *window) observe(trip time.Duration, inFlight float64) {
	now, e := time.Now(), &w.epoch
	if w.base == 0 || trip < w.base {
		w.base = trip
	}
	if e.ends.IsZero() {
		e.ends = now.Add(max(2*w.base, minEpoch))
	}
	rate := inFlight / trip.Seconds()
	if inFlight >= w.size*3/4 {
		e.count, e.least, e.total = e.count+1, min(cmp.Or(e.least, trip), trip), e.total+trip
	}
	ideal := rate * w.target().Seconds()
	if trip <= w.target() { // a low rate with no queue says nothing against the window
		ideal = max(w.size, min(ideal+w.boost*inFlight, 2*inFlight))
	}
	w.size = min(max(w.size, ideal), maxWindow)
	e.size, e.rate = max(e.size, ideal), max(e.rate, rate)
	if now.After(e.ends) {
		if e.count > 0 {
			w.adjust(*e)
		}
		*e = epoch{}
	}
}

// adjust ends an epoch in which the writers filled the window.
func (w *window) adjust(e epoch) {
	if e.least < (w.base+w.target())/2 {
		w.boost = min(max(2*w.boost, minBoost), maxBoost)
	} else {
		w.boost = 0
	}
	w.size = max(min(w.size, e.size), minWindow)
	w.jitter += (e.total/time.Duration(e.count) - e.least - w.jitter) / 8

	// Delay that stays although less is sent is not this link's own queue: it is a longer route, or other traffic.
	w.peak = max(w.peak, e.rate)
	w.slumps++
	if e.least <= w.target() || e.rate > 0.85*w.peak {
		w.slumps = 0
	}
	gap := rebaseGap
	if time.Since(w.opposedAt) < time.Second {
		gap = opposedGap
	}
	if w.slumps >= 3 && time.Since(w.rebasedAt) > gap {
		w.size = min(max(w.size, e.rate*e.least.Seconds()), maxWindow)
		w.base, w.boost, w.peak, w.slumps, w.rebasedAt = e.least, maxBoost/4, e.rate, 0, time.Now()
	}
}
