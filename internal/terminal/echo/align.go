package echo

import (
	"math"

	"comstar/internal/platform/fft"
)

// searchDue is true often just after a loss, and then now and again for as long as little is cancelled.
func (c *Canceller) searchDue() bool {
	switch {
	case c.locked && c.balance.fits():
		return false
	case c.age < 40, c.rival.wins > 0:
		return c.age%3 == 0
	}
	return c.age%15 == 0
}

// align looks for the echo, as it was known or as a new one, before the frame at a place is cancelled.
func (c *Canceller) align(at int64) {
	heard := c.heard[heardSize-c.fresh*FrameSize:]
	if meanPower(heard) < 1 {
		return
	}
	if c.search == nil {
		c.search = &search{plan: fft.New(searchSize)}
	}
	var known peak
	strongest := c.search.compare(heard, c.ref, c.at)
	if c.path != nil {
		known = c.search.match(&c.path.filter)
	}
	c.rival.note(strongest, known)
	switch {
	case c.rival.wins > 0 && !c.follows(strongest), c.rival.wins >= winsToReplace:
		c.restart(strongest.delay, heard, at)
	case known.height < max(found, 0.4*strongest.height):
	case c.locked && math.Abs(known.delay-c.path.clock.delay) < 2:
	case c.upset:
		c.path.doubt(1, 0.1) // the volume may have changed
		c.relock(known.delay, at)
	default:
		c.path.doubt(0.01, 0.03) // people have moved since the last sound
		c.relock(known.delay, at)
	}
}

// follows is true if the path has proven itself, or is still being learnt around that arrival.
func (c *Canceller) follows(arrival peak) bool {
	return c.path != nil && (c.path.proven || math.Abs(arrival.delay-lead-c.path.clock.delay) < lead)
}

// restart learns a new path, whose strongest arrival has that delay.
func (c *Canceller) restart(delay float64, heard []float32, at int64) {
	if c.path == nil {
		c.path = newPath(c.ref)
	}
	played := c.search.samples[:len(heard)]
	c.ref.read(played, c.at-int64(len(heard))-int64(delay))
	c.path.restart(meanPower(played)+1, meanPower(heard))
	c.rival = rival{}
	c.relock(math.Round(delay)-lead, at)
}

// relock goes over the frames before the one at a place again, with a new delay.
func (c *Canceller) relock(delay float64, at int64) {
	p := c.path
	p.clock.set(delay - p.clock.drift*float64(c.fresh)/2)
	for ago := pastFrames + c.fresh; ago > 0; ago-- {
		p.advance(at - int64(ago)*FrameSize)
		if ago < c.fresh {
			p.clock.tick()
			p.predict(c.past(ago))
			p.adapt()
		}
	}
	c.locked, c.upset, c.age, c.balance = true, false, 0, balance{}
}
