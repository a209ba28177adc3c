// Package echo takes the speaker's sound out of the microphone's. A search finds the echo's delay, and from then on
// Kalman filters follow the room, the drift between the two clocks, and the speaker's distortion.
// Until an echo has been found, and wherever taking it out would not help, the microphone is left as it is.
package echo

const (
	// Rate is in samples a second.
	Rate = 16000
	// FrameSize is how many samples are cancelled at a time.
	FrameSize = 320

	// lead is how much of the filter lies before the strongest arrival.
	lead = 128
	// settled is how many frames make a balance.
	settled = 5
	// ringing is how long after its place in the reference a sound may still be heard.
	ringing = MaxDelay + parts*partSize
)

// A Canceller is for one goroutine. It allocates as a sound begins, and does no work while the speaker is silent.
type Canceller struct {
	ref    *Reference
	at     int64 // the place of the microphone's next sample
	breaks int
	idle   bool

	search *search
	rival  rival
	path   *path // nil until an echo has been found
	locked bool  // the path's delay is right, so it may learn
	upset  bool  // the lock was lost in mid-sound

	heard   [heardSize]float32
	age     int // frames since the lock was won or lost
	fresh   int // frames of heard that came after the last loss
	balance balance
	share   float32 // of the echo that was subtracted at the end of the last frame
}

// NewCanceller starts at place 0 of ref.
func NewCanceller(ref *Reference) *Canceller { return &Canceller{ref: ref, idle: true} }

// Cancel takes the echo out of the microphone's next frame, in place and with no delay.
func (c *Canceller) Cancel(samples *[FrameSize]int16) {
	at, status := c.at, c.ref.status()
	c.at += FrameSize
	if status.soundEnd == 0 || at > status.soundEnd+ringing {
		c.Forget()
		return
	}
	if c.idle || status.breaks != c.breaks {
		c.lose(false)
		c.idle, c.breaks = false, status.breaks
	}
	copy(c.heard[:], c.heard[FrameSize:])
	heard := c.past(0)
	for i, sample := range samples {
		heard[i] = float32(sample)
	}
	c.age++
	c.fresh = min(c.fresh+1, heardFrames)

	if c.searchDue() {
		c.align(at)
	}
	if c.path == nil {
		return
	}
	c.path.clock.tick()
	c.path.advance(at)
	c.path.predict(heard)
	c.balance.add(heard, &c.path.echo, &c.path.residual)
	if c.balance.diverged() {
		c.path, c.balance, c.share = nil, balance{}, 0
		c.lose(false)
		return
	}
	if c.locked && c.age > settled && c.balance.misfits() {
		c.lose(true)
	}
	if c.balance.fits() {
		c.rival = rival{}
	}
	if c.locked {
		c.path.adapt()
	}
	c.subtract(samples)
}

// Forget erases the microphone's sound, and keeps what was learnt from it.
func (c *Canceller) Forget() {
	if c.idle {
		return
	}
	c.idle, c.heard, c.balance, c.share = true, [heardSize]float32{}, balance{}, 0
	if c.search != nil {
		*c.search = search{}
		c.search = nil // a quarter of a megabyte, which only sound needs
	}
	if c.path != nil {
		c.path.forget()
	}
}

// past is the microphone's frame of so many frames ago.
func (c *Canceller) past(frames int) *frame {
	return (*frame)(c.heard[heardSize-(frames+1)*FrameSize:])
}

func (c *Canceller) lose(upset bool) {
	c.locked, c.upset, c.age, c.fresh = false, upset, 0, 0
}

// subtract takes the echo out only while that helps, and fades from one state to the other.
func (c *Canceller) subtract(samples *[FrameSize]int16) {
	var share float32
	helps, harms := c.balance.residual < c.balance.heard/2, c.balance.residual > 1.1*c.balance.heard
	c.path.proven = c.path.proven || helps && c.age > settled
	if c.path.proven && (helps || c.locked && !harms) {
		share = 1
	}
	for i, sample := range samples {
		now := share + (c.share-share)*max(0, 1-float32(i)/64)
		samples[i] = toPCM(float32(sample) - now*c.path.echo[i])
	}
	c.share = share
}

// Played returns what the speaker sent out for the last frame that was cancelled, or nil if that is silence.
func (c *Canceller) Played() *[FrameSize]int16 {
	if c.idle {
		return nil
	}
	at := c.at - FrameSize
	if c.path != nil {
		at -= int64(c.path.clock.delay)
	}
	var played frame
	c.ref.read(played[:], at)
	if played == (frame{}) {
		return nil
	}
	pcm := new([FrameSize]int16)
	for i, sample := range played {
		pcm[i] = toPCM(sample)
	}
	return pcm
}

// Cancel returns a recording without the echo of what was played from the same moment on. Both are at [Rate].
// It feeds a new [Canceller] as devices would.
func Cancel(heard, played []int16) []int16 {
	const buffered = 3 * FrameSize
	var ref Reference
	var chunk [buffered + FrameSize]float32
	canceller, out, written := NewCanceller(&ref), make([]int16, len(heard)+FrameSize), 0
	copy(out, heard)
	for at := 0; at < len(heard); at += FrameSize {
		due := played[written:min(at+len(chunk), len(played))]
		for i, sample := range due {
			chunk[i] = float32(sample)
		}
		ref.Write(int64(written), chunk[:len(due)])
		written += len(due)
		canceller.Cancel((*[FrameSize]int16)(out[at:]))
	}
	return out[:len(heard)]
}
