package echo

import "math"

// A balance is the recent energy of the microphone's sound, of the predicted echo and of their difference.
type balance struct{ heard, echo, residual float64 }

func (b *balance) add(heard, echo, residual *frame) {
	const kept = 0.7
	b.heard = kept*b.heard + dot(heard[:], heard[:])
	b.echo = kept*b.echo + dot(echo[:], echo[:])
	b.residual = kept*b.residual + dot(residual[:], residual[:])
}

// fits is true if most of the microphone's sound is cancelled.
func (b *balance) fits() bool { return b.residual < b.heard/4 }

// misfits is true if the residual is largely the predicted echo itself, as someone's voice would not be.
func (b *balance) misfits() bool {
	shared := (b.heard - b.echo - b.residual) / 2
	return shared*shared > 0.3*b.echo*b.residual && b.residual > 0.15*b.echo && b.echo > floor*100
}

// diverged is true for a filter that would never come back.
func (b *balance) diverged() bool { return math.IsNaN(b.residual) || math.IsInf(b.residual, 0) }
