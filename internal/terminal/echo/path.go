package echo

import (
	"math"

	"comstar/internal/platform/fft"
)

// A path is all that has been learnt of how the reference becomes the echo.
type path struct {
	ref     *Reference
	speaker speaker
	clock   clock
	filter  filter
	proven  bool // it has cancelled something, so the search was not fooled

	played, change input // the reference as the speaker bends it, and how that would change with more bending
	echo, residual frame
	spectra        struct{ echo, change, residual spectrum }
}

func newPath(ref *Reference) *path {
	p := &path{ref: ref}
	p.filter.plan = fft.New(window)
	return p
}

// restart forgets all, and doubts the drift. It takes the mean powers of the reference and of its echo.
func (p *path) restart(played, heard float64) {
	p.proven = false
	p.clock.driftVar = usualDrift * usualDrift
	p.filter.reset(float32(heard / played))
	squash := usualSquash / played
	p.speaker = speaker{power: played, gainVar: 0.01, squashVar: squash * squash}
}

// doubt expects the path's gain and its shape to have changed by those shares of its power.
func (p *path) doubt(gain float64, shape float32) {
	p.speaker.gainVar += gain
	p.filter.doubt(shape)
}

// forget erases what is left of the microphone's sound.
func (p *path) forget() {
	p.residual, p.spectra.residual, p.filter.samples = frame{}, spectrum{}, [window]float32{}
}

// advance takes in the reference for the microphone's frame at a place.
func (p *path) advance(at int64) {
	var samples, change [FrameSize + 2*reach]float32
	whole := math.Floor(-p.clock.delay)
	p.ref.read(samples[:], at+int64(whole)-reach+1)
	power := dot(samples[:], samples[:]) / FrameSize
	p.speaker.power = max(power/4, 0.999*p.speaker.power, 1)
	p.speaker.shape(samples[:], change[:])

	var delayed frame
	kernel := newKernel(-p.clock.delay - whole)
	kernel.apply(delayed[:], samples[:])
	p.played.push(&delayed, p.filter.plan)
	kernel.apply(delayed[:], change[:])
	p.change.push(&delayed, p.filter.plan)
}

// predict sets echo and residual.
func (p *path) predict(heard *frame) {
	p.filter.apply(&p.echo, &p.played)
	for i := range heard {
		p.residual[i] = heard[i] - p.echo[i]
	}
}

// adapt learns from the last prediction.
func (p *path) adapt() {
	f, s := &p.filter, &p.spectra
	var change frame
	f.apply(&change, &p.change)
	f.ofFrame(&s.change, &change)
	f.ofFrame(&s.echo, &p.echo)
	f.ofFrame(&s.residual, &p.residual)
	f.weigh(&p.played, &s.residual)

	p.clock.adapt(&s.echo, &s.residual, &f.trust)
	gain, moved := p.speaker.adapt(&s.echo, &s.change, &s.residual, &f.trust)
	for k := range bins { // what the speaker explains is not the filter's to learn
		s.residual[k] -= fft.Scale(s.echo[k], float32(gain-1)) + fft.Scale(s.change[k], float32(moved))
	}
	f.scale(float32(gain))
	p.played.add(&p.change, float32(moved))
	f.adapt(&p.played, &s.residual)
}
