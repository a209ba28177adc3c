package audio

import (
	"sync"
	"time"

	"comstar/internal/platform/wakeup"
)

const (
	queueFrames = int64(StreamBuffer * mixRate / time.Second)
	// refillFrames must have arrived before a stream that ran dry goes on, or it would stutter.
	refillFrames = 200 * mixRate / 1000
)

// A queue is the source of a Stream: what has been written and not yet played.
type queue struct {
	changed wakeup.Signal

	mu             sync.Mutex
	ring           [queueFrames]int16
	taken, written int64
	ended          bool    // nothing more will be written
	flowing        bool    // false while it waits for refillFrames
	level          float64 // ramps around an underrun
}

// write returns the samples for which there was no room.
func (q *queue) write(samples []int16) (rest []int16, _ error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.ended {
		return nil, errEnded
	}
	count := min(int64(len(samples)), queueFrames-(q.written-q.taken))
	for _, sample := range samples[:count] {
		q.ring[q.written%queueFrames] = sample
		q.written++
	}
	return samples[count:], nil
}

func (q *queue) read(out []float64, _ int64) int {
	defer q.changed.Raise()
	q.mu.Lock()
	defer q.mu.Unlock()
	clear(out)
	q.flowing = q.flowing || q.ended || q.written-q.taken >= refillFrames
	for i := 0; i < len(out) && q.flowing; i++ {
		left, level := q.written-q.taken, 1.0
		switch {
		case left == 0 && q.ended:
			return i
		case left == 0:
			q.flowing = false
			return len(out)
		case left <= edgeFrames:
			level = 0
		}
		q.level = glide(q.level, level, edgeFrames, edgeFrames)
		out[i] = ease(q.level) * float64(q.ring[q.taken%queueFrames])
		q.taken++
	}
	return len(out)
}

func (q *queue) end() {
	defer q.changed.Raise()
	q.mu.Lock()
	defer q.mu.Unlock()
	q.ended = true
}

func (q *queue) position() time.Duration {
	q.mu.Lock()
	defer q.mu.Unlock()
	return time.Duration(q.taken/(mixRate/1000)) * time.Millisecond
}
