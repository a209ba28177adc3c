package audio

import (
	"context"
	"encoding/binary"
	"sync"
	"time"

	"comstar/internal/platform/wakeup"
	"comstar/internal/terminal/echo"
)

const (
	// FrameTime is the length of a [Frame].
	FrameTime = 20 * time.Millisecond

	frameSize  = captureRate / int(time.Second/FrameTime)
	keptFrames = int64(16 * time.Second / FrameTime)
	// playedFrames is how many of the newest keep their Played.
	playedFrames = int64(4 * time.Second / FrameTime)
	// echoFrames covers the microphone's own delay and the room's echo.
	echoFrames = int64(300 * time.Millisecond / FrameTime)
)

// A Frame is a moment of the microphone's sound, in mono at 16 kHz, with the speaker's echo taken out.
type Frame struct {
	Index   int64 // one more than that of the frame before
	Own     bool  // the speaker was playing, or had only just stopped
	Samples [frameSize]int16
	// Played is what the speaker sent out at about this moment, or nil if it was silent or the frame is 4 s old.
	// Taps share it, and must not change it.
	Played *[frameSize]int16
}

// AppendPCM appends the samples, little-endian.
func (f *Frame) AppendPCM(pcm []byte) []byte {
	for _, sample := range f.Samples {
		pcm = binary.LittleEndian.AppendUint16(pcm, uint16(sample))
	}
	return pcm
}

// A Tap reads the microphone. While any is open, the last 16 s are kept in
// memory: one that falls further behind loses the oldest frames. Muting erases
// them. A Tap is for one goroutine.
type Tap struct {
	tape   *tape
	next   int64
	closed bool
}

// Tap starts at the frame of that index, or at the oldest that is kept.
func (s *System) Tap(index int64) *Tap {
	t := &s.mic.tape
	t.mu.Lock()
	defer t.mu.Unlock()
	t.taps++
	if t.taps == 1 {
		t.ring = make([]Frame, keptFrames)
	}
	return &Tap{tape: t, next: index}
}

// Close erases the kept sound if no other Tap is open. A second Close is harmless.
func (t *Tap) Close() {
	t.tape.mu.Lock()
	defer t.tape.mu.Unlock()
	if t.closed {
		return
	}
	t.closed = true
	t.tape.taps--
	if t.tape.taps == 0 {
		t.tape.eraseLocked()
		t.tape.ring = nil
	}
}

// NextFrame is the index of the frame that is being captured. It stands still while no Tap is open.
func (s *System) NextFrame() int64 {
	t := &s.mic.tape
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.next
}

// Read waits for a frame, also while the microphone is muted or missing, until ctx ends.
func (t *Tap) Read(ctx context.Context) (Frame, error) {
	for ctx.Err() == nil {
		grown := t.tape.grown.Next()
		if frame, ok := t.tape.read(t.next); ok {
			t.next = frame.Index + 1
			return frame, nil
		}
		select {
		case <-grown:
		case <-ctx.Done():
		}
	}
	return Frame{}, ctx.Err()
}

type tape struct {
	grown    wakeup.Signal
	timeline *timeline

	mu          sync.Mutex
	canceller   *echo.Canceller
	taps        int
	ring        []Frame // nil while there is no tap
	first, next int64
	partial     Frame
	filled      int
	playing     int
	echoUntil   int64
}

func (t *tape) write(pcm []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ring == nil {
		return
	}
	t.timeline.reach(t.next*int64(frameSize) + int64(t.filled+len(pcm)/2))
	for ; len(pcm) >= 2; pcm = pcm[2:] {
		t.partial.Samples[t.filled] = int16(binary.LittleEndian.Uint16(pcm))
		t.filled++
		if t.filled == frameSize {
			t.finishFrame()
		}
	}
	t.grown.Raise()
}

func (t *tape) finishFrame() {
	t.canceller.Cancel(&t.partial.Samples)
	t.partial.Played = t.canceller.Played()
	t.partial.Index, t.partial.Own = t.next, t.playing > 0 || t.next < t.echoUntil
	t.ring[t.next%keptFrames] = t.partial
	t.ring[(t.next+keptFrames-playedFrames)%keptFrames].Played = nil
	t.next, t.filled = t.next+1, 0
}

func (t *tape) read(index int64) (Frame, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	index = max(index, t.first, t.next-keptFrames)
	if index >= t.next {
		return Frame{}, false
	}
	return t.ring[index%keptFrames], true
}

func (t *tape) erase() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.eraseLocked()
}

func (t *tape) eraseLocked() {
	clear(t.ring)
	t.canceller.Forget()
	t.timeline.stop()
	t.first, t.partial, t.filled = t.next, Frame{}, 0
}

// markOwn marks frames as Own until a little after done is called.
func (t *tape) markOwn() (done func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.playing++
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.playing--
		t.echoUntil = t.next + echoFrames
	}
}
