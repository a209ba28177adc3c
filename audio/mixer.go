package audio

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"
	"time"
)

const (
	mixRate = 48000

	edgeFrames = 2 * mixRate / 1000  // ramp at both ends of every sound
	fadeFrames = 15 * mixRate / 1000 // a full swing of gain, or a cancellation
	// tailFrames exceeds a stream's buffer: once a device has asked for this
	// much after a sample, that sample has been played.
	tailFrames = 100 * mixRate / 1000
)

func frames(d time.Duration) int { return int(d * mixRate / time.Second) }

// A mixer sums voices into mono S16 at mixRate.
type mixer struct {
	mu                     sync.Mutex
	voices                 []*voice
	normalGain, urgentGain float64
	leadIn                 int     // frames of silence still owed before any voice
	squeeze                float64 // how far the limiter has turned the sum down, 0 to 1
}

type voice struct {
	sound      Sound
	at, length int // in frames at mixRate
	ramp       int // frames over which the voice ends
	gain       float64
	done       chan struct{} // closed after the tail
}

func (m *mixer) add(sound Sound) *voice {
	m.mu.Lock()
	defer m.mu.Unlock()
	v := &voice{
		sound:  sound,
		length: int(int64(len(sound.Samples)) * mixRate / int64(sound.Rate)),
		ramp:   edgeFrames,
		done:   make(chan struct{}),
	}
	v.gain = m.gainFor(v)
	m.voices = append(m.voices, v)
	return v
}

// fadeOut discards the rest of v.
func (m *mixer) fadeOut(v *voice) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if v.at == 0 {
		v.length = 0
	} else if v.length > v.at+fadeFrames {
		v.length, v.ramp = v.at+fadeFrames, fadeFrames
	}
}

func (m *mixer) setGains(normal, urgent float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.normalGain, m.urgentGain = normal, urgent
}

func (m *mixer) gainFor(v *voice) float64 {
	if v.sound.Urgent {
		return m.urgentGain
	}
	return m.normalGain
}

// render fills out. It runs on the device's thread and does not allocate.
func (m *mixer) render(out []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(out)
	silent := min(m.leadIn, len(out)/2)
	m.leadIn -= silent
	if len(m.voices) == 0 {
		return
	}
	for out = out[2*silent:]; len(out) >= 2; out = out[2:] {
		var sum float64
		for _, v := range m.voices {
			sum += v.next(m.gainFor(v))
		}
		binary.NativeEndian.PutUint16(out, uint16(m.limit(sum)))
	}
	m.voices = slices.DeleteFunc(m.voices, func(v *voice) bool {
		finished := v.at >= v.length+tailFrames
		if finished {
			close(v.done)
		}
		return finished
	})
}

// limit turns an overloud sum down at once and lets it recover over about
// 100 ms, which distorts far less than clipping.
func (m *mixer) limit(sum float64) int16 {
	m.squeeze *= 1 - 10.0/mixRate
	if size := math.Abs(sum); size*(1-m.squeeze) > math.MaxInt16 {
		m.squeeze = 1 - math.MaxInt16/size
	}
	return int16(math.Round(sum * (1 - m.squeeze)))
}

// next advances v by a frame, gliding towards the given gain.
func (v *voice) next(gain float64) float64 {
	at := v.at
	v.at++
	if at >= v.length {
		return 0
	}
	v.gain += max(-1.0/fadeFrames, min(gain-v.gain, 1.0/fadeFrames))
	envelope := ease(float64(at)/edgeFrames) * ease(float64(v.length-1-at)/float64(v.ramp))
	return v.gain * envelope * interpolate(v.sound.Samples, float64(at)*float64(v.sound.Rate)/mixRate)
}

// interpolate reads between samples along a Catmull-Rom spline.
func interpolate(samples []int16, position float64) float64 {
	i := int(position)
	sample := func(i int) float64 { return float64(samples[max(0, min(i, len(samples)-1))]) }
	a, b, c, d := sample(i-1), sample(i), sample(i+1), sample(i+2)
	t := position - float64(i)
	return b + t/2*(c-a+t*(2*a-5*b+4*c-d+t*(3*(b-c)+d-a)))
}
