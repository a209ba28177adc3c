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
	// tailFrames exceeds a device's buffer: once it has asked for this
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
	sum, part              [256]float64
}

func (m *mixer) add(v *voice) *voice {
	m.mu.Lock()
	defer m.mu.Unlock()
	v.gain, v.duck = m.gainFor(v), m.duckFor(v)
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
	if v.urgent {
		return m.urgentGain
	}
	return m.normalGain
}

// duckFor is how much of v is to be heard beside the others.
func (m *mixer) duckFor(v *voice) float64 {
	switch {
	case v.holds == nil:
		return 1
	case slices.ContainsFunc(m.voices, func(other *voice) bool { return other.urgent }):
		return 0
	case v.holds.Load() > 0, slices.ContainsFunc(m.voices, func(other *voice) bool { return other.holds == nil }):
		return duckedGain
	}
	return 1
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
	for pcm := range slices.Chunk(out[2*silent:], 2*len(m.sum)) {
		sum := m.sum[:len(pcm)/2]
		clear(sum)
		for _, v := range m.voices {
			v.addTo(sum, m.part[:], m.gainFor(v), m.duckFor(v))
		}
		for i, sample := range sum {
			binary.NativeEndian.PutUint16(pcm[2*i:], uint16(m.limit(sample)))
		}
	}
	m.voices = slices.DeleteFunc(m.voices, func(v *voice) bool {
		finished := v.at-tailFrames >= v.length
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
