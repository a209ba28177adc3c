package audio

import "sync/atomic"

const (
	duckedGain = 0.125 // -18 dB
	duckFrames = 40 * mixRate / 1000
	// riseFrames is long, so that music does not leap up between two sentences.
	riseFrames = 600 * mixRate / 1000
)

// A source gives a voice its samples, at mixRate.
type source interface {
	// read fills out with those from frame at on, and returns fewer only at the end.
	read(out []float64, at int64) int
}

// A voice is a Sound, or a Stream from one pause to the next, in the mixer.
type voice struct {
	source     source
	urgent     bool
	holds      *atomic.Int32 // counts who holds streams ducked; nil for a sound
	at, length int64         // in frames at mixRate
	ramp       float64       // frames over which the voice ends
	gain, duck float64
	done       chan struct{} // closed after the tail
}

func newVoice(from source, length int64) *voice {
	return &voice{source: from, length: length, ramp: edgeFrames, done: make(chan struct{})}
}

// addTo advances v by the length of sum, gliding towards the given gain and duck.
func (v *voice) addTo(sum, scratch []float64, gain, duck float64) {
	wanted := max(0, min(int64(len(sum)), v.length-v.at))
	count := v.source.read(scratch[:wanted], v.at)
	if int64(count) < wanted {
		v.length = v.at + int64(count)
	}
	for i, sample := range scratch[:count] {
		at := v.at + int64(i)
		v.gain = glide(v.gain, gain, fadeFrames, fadeFrames)
		v.duck = glide(v.duck, duck, duckFrames, riseFrames)
		envelope := ease(float64(at)/edgeFrames) * ease(float64(v.length-1-at)/v.ramp)
		sum[i] += v.gain * v.duck * envelope * sample
	}
	v.at += int64(len(sum))
}

// glide takes one step of a swing between 0 and 1 that lasts for fall frames downwards, and for rise upwards.
func glide(from, to, fall, rise float64) float64 {
	switch {
	case to < from-1/fall:
		return from - 1/fall
	case to > from+1/rise:
		return from + 1/rise
	}
	return to
}

func (s Sound) voice() *voice {
	v := newVoice(s, int64(len(s.Samples))*mixRate/int64(s.Rate))
	v.urgent = s.Urgent
	return v
}

func (s Sound) read(out []float64, at int64) int {
	for i := range out {
		out[i] = interpolate(s.Samples, float64(at+int64(i))*float64(s.Rate)/mixRate)
	}
	return len(out)
}

// interpolate reads between samples along a Catmull-Rom spline.
func interpolate(samples []int16, position float64) float64 {
	i := int(position)
	sample := func(i int) float64 { return float64(samples[max(0, min(i, len(samples)-1))]) }
	a, b, c, d := sample(i-1), sample(i), sample(i+1), sample(i+2)
	t := position - float64(i)
	return b + t/2*(c-a+t*(2*a-5*b+4*c-d+t*(3*(b-c)+d-a)))
}
