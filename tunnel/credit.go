package tunnel

import (
	"context"
	"sync"
	"time"
)

const (
	minWindow = 16 << 10
	maxWindow = 4 << 20
	// minQueue is the least queueing delay aimed for; below it, jitter would starve the link.
	minQueue = 8 * time.Millisecond
	// baseAge is how long the shortest round trip is believed, since routes change.
	baseAge = 30 * time.Second
)

// credit keeps the link's queue short, so that a small call never waits long
// behind bulk data. All bulk writers share one window, steered so that a round
// trip takes about a third longer than it does on an empty link.
type credit struct {
	turn  chan struct{} // held by the one bulk writer that is next
	freed chan struct{}

	mu          sync.Mutex
	sent, acked uint64
	window      float64
	marks       []mark
	base        time.Duration
	baseAt      time.Time
}

// A mark times one bulk write until it is acknowledged.
type mark struct {
	end      uint64
	size     int
	inFlight uint64
	at       time.Time
}

func newCredit() *credit {
	return &credit{turn: make(chan struct{}, 1), freed: make(chan struct{}, 1), window: 2 * minWindow}
}

// wait blocks until the window has room, and returns how much to write.
// Writers take turns: the caller must call done once it has written.
func (c *credit) wait(ctx context.Context) (size int, done func(), err error) {
	select {
	case c.turn <- struct{}{}:
	case <-ctx.Done():
		return 0, nil, context.Cause(ctx)
	}
	done = sync.OnceFunc(func() { <-c.turn })
	for {
		c.mu.Lock()
		window, inFlight := c.window, float64(c.sent-c.acked)
		c.mu.Unlock()
		if inFlight < window {
			return min(max(int(window/16), ackEvery), 64<<10), done, nil
		}
		select {
		case <-c.freed:
		case <-ctx.Done():
			done()
			return 0, nil, context.Cause(ctx)
		}
	}
}

// spend counts bytes as sent, and returns how many are not yet acknowledged.
func (c *credit) spend(size int) (inFlight uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sent += uint64(size)
	if size >= ackEvery {
		c.marks = append(c.marks, mark{c.sent, size, c.sent - c.acked, time.Now()})
	}
	return c.sent - c.acked
}

func (c *credit) acknowledge(total uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.acked = min(max(c.acked, total), c.sent)
	for len(c.marks) > 0 && c.marks[0].end <= c.acked {
		c.steer(c.marks[0])
		c.marks = c.marks[1:]
	}
	signal(c.freed)
}

func (c *credit) steer(m mark) {
	trip := max(time.Since(m.at), time.Microsecond)
	if c.base == 0 || trip < c.base || (m.inFlight <= minWindow+2*ackEvery && time.Since(c.baseAt) > baseAge) {
		c.base, c.baseAt = trip, time.Now()
	}
	target := c.base + max(c.base/3, minQueue)
	ideal := min(float64(m.inFlight)*float64(target)/float64(trip), 2*c.window)
	if trip <= target && ideal < c.window {
		return // the writers did not fill the window, which says nothing of the link
	}
	c.window += (ideal - c.window) * min(float64(m.size)/c.window, 1)
	c.window = min(max(c.window, minWindow), maxWindow)
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
