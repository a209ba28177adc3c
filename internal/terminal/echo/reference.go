package echo

import (
	"math"
	"sync"
)

const keptSamples = 1 << 15

// A Reference is what the speaker has played of late. Its places count the microphone's samples.
// It is safe for concurrent use, and its zero value is ready.
type Reference struct {
	mu   sync.Mutex
	ring *[keptSamples]float32 // nil until there is sound
	state
}

type state struct {
	end      int64 // the place after the last sample
	soundEnd int64 // the place after the last that was not silent, or 0
	breaks   int   // counts the writes that did not carry on from the one before
}

// Write puts samples at a place, in place of everything from there on. Their echo must reach the microphone
// between [MaxLead] before that place and [MaxDelay] after it.
func (r *Reference) Write(at int64, samples []float32) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ring == nil {
		r.ring = new([keptSamples]float32)
	}
	if at != r.end {
		r.breaks++
	}
	for place := max(r.end, at-keptSamples); place < at; place++ {
		r.ring[place&(keptSamples-1)] = 0
	}
	r.end, r.soundEnd = at, min(r.soundEnd, at)
	for _, sample := range samples {
		r.ring[r.end&(keptSamples-1)] = sample
		r.end++
		if sample != 0 {
			r.soundEnd = r.end
		}
	}
}

func (r *Reference) status() state {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.state
}

// read gives silence for what is not kept.
func (r *Reference) read(out []float32, at int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	clear(out)
	for place := max(at, r.end-keptSamples, 0); place < min(at+int64(len(out)), r.end); place++ {
		out[place-at] = r.ring[place&(keptSamples-1)]
	}
}

// reach is how many samples on each side go into one that lies between them.
const reach = 16

// A kernel is a windowed sinc that reads a signal a fraction of a sample late.
type kernel [2 * reach]float32

func newKernel(fraction float64) (k kernel) {
	fraction = max(1e-6, min(fraction, 1-1e-6))
	sine := -math.Sin(math.Pi * fraction)
	for i := range k {
		distance := fraction + reach - 1 - float64(i)
		window := 1 - distance*distance/(reach*reach)
		k[i] = float32(sine / (math.Pi * distance) * window * window)
		sine = -sine
	}
	return k
}

// apply takes a signal that begins reach-1 samples before out.
func (k *kernel) apply(out, signal []float32) {
	for i := range out {
		near := (*kernel)(signal[i:])
		var even, odd float32
		for j := 0; j < len(k)-1; j += 2 {
			even += k[j] * near[j]
			odd += k[j+1] * near[j+1]
		}
		out[i] = even + odd
	}
}
