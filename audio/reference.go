package audio

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"
	"time"

	"comstar/internal/terminal/echo"
)

// These are in the microphone's samples.
const (
	// maxSlip is how far drift and underruns may move the speaker's samples from the microphone's.
	maxSlip = 200 * captureRate / 1000
	// slipPatience outlasts a device's being late and catching up.
	slipPatience = captureRate / 2
)

// A timeline puts what the speaker plays beside what the microphone hears.
// It need only be roughly right, since the canceller finds the exact delay.
type timeline struct {
	played echo.Reference

	mu    sync.Mutex
	place int64     // how many samples the microphone had given
	when  time.Time // zero while it gives none
}

func (t *timeline) reach(place int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.place, t.when = place, time.Now()
}

func (t *timeline) stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.when = time.Time{}
}

// now is the place of the sample that the microphone is hearing, if it is.
func (t *timeline) now() (place int64, listening bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	since := time.Since(t.when)
	if since > startLimit {
		return 0, false
	}
	return t.place + int64(since*captureRate/time.Second), true
}

// A loopback copies one run of the speaker to the timeline.
type loopback struct {
	timeline  *timeline
	decimator decimator
	placed    bool
	next      int64 // the place of the next sample
	slipped   int64 // for how many samples that has been too far out
}

// write takes what the mixer has rendered.
func (l *loopback) write(pcm []byte) {
	now, listening := l.timeline.now()
	if !listening {
		l.placed = false
		return
	}
	l.slipped += int64(len(pcm) / 2 / decimation)
	if slip := l.next - now; -maxSlip < slip && slip < maxSlip {
		l.slipped = 0
	}
	if !l.placed || l.slipped > slipPatience {
		l.placed, l.next, l.slipped = true, now, 0
	}
	for chunk := range slices.Chunk(pcm, 2*decimation*frameSize) {
		samples := l.decimator.convert(chunk)
		l.timeline.played.Write(l.next, samples)
		l.next += int64(len(samples))
	}
}

const (
	decimation  = mixRate / captureRate
	lowPassTaps = 64
)

// lowPass is a Hann-windowed sinc that keeps what the microphone's rate can hold.
var lowPass = func() (taps [lowPassTaps]float32) {
	for i := range taps {
		x := math.Pi * (float64(i) - (lowPassTaps-1)/2.0)
		hann := math.Pow(math.Cos(x/lowPassTaps), 2)
		taps[i] = float32(hann * math.Sin(x/decimation) / x)
	}
	return taps
}()

// A decimator goes from the mixer's rate to the microphone's.
type decimator struct {
	in     [lowPassTaps + decimation*frameSize]float32
	filled int
	out    [frameSize]float32
}

// convert takes up to a frame's time of S16. Its result lasts until the next call.
func (d *decimator) convert(pcm []byte) []float32 {
	for ; len(pcm) >= 2; pcm = pcm[2:] {
		d.in[d.filled] = float32(int16(binary.NativeEndian.Uint16(pcm)))
		d.filled++
	}
	out, in := d.out[:0], d.in[:d.filled]
	for ; len(in) >= lowPassTaps; in = in[decimation:] {
		var sum float32
		for i, sample := range in[:lowPassTaps] {
			sum += sample * lowPass[i]
		}
		out = append(out, sum)
	}
	d.filled = copy(d.in[:], in)
	return out
}
