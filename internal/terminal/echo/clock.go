package echo

import (
	"math"

	"comstar/internal/platform/fft"
)

const (
	// Drifts are in samples a frame.
	ppm        = FrameSize / 1e6
	usualDrift = 100 * ppm
	maxDrift   = 1000 * ppm

	// A jitter is how far something may change in a frame, as a standard deviation.
	delayJitter = 0.002
	driftJitter = 3 * ppm
)

// A clock follows the echo's delay as the speaker's and the microphone's crystals drift apart. It is a Kalman filter.
type clock struct {
	delay, drift                   float64 // in samples, and samples a frame
	delayVar, driftVar, covariance float64
	slope                          spectrum
}

// set takes a delay that a search has found, to within a part of a sample.
func (c *clock) set(delay float64) {
	c.delay, c.delayVar, c.covariance = delay, 0.1, 0
}

func (c *clock) tick() {
	c.delay += c.drift
	c.delayVar += 2*c.covariance + c.driftVar + delayJitter*delayJitter
	c.covariance += c.driftVar
	c.driftVar += driftJitter * driftJitter
}

// adapt measures how late the echo came: that leaves a residual in the shape of its slope.
func (c *clock) adapt(echo, residual *spectrum, trust *powers) {
	for k, bin := range echo {
		c.slope[k] = fft.Mul(bin, complex(0, -2*math.Pi/window*float32(k)))
	}
	evidence := inner(&c.slope, &c.slope, trust)
	damping := 1 / (1 + evidence*c.delayVar)
	late := inner(&c.slope, residual, trust) * damping
	c.delay += c.delayVar * late
	c.drift = max(-maxDrift, min(c.drift+c.covariance*late, maxDrift))
	c.driftVar -= c.covariance * c.covariance * evidence * damping
	c.covariance *= damping
	c.delayVar *= damping
}
