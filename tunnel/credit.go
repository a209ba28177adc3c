package tunnel

import (
	"context"
	"sync"
	"time"
)

// catchUp is how far writers may make up for being late, since timers are coarse.
const catchUp = 2 * time.Millisecond

// credit keeps the link's queue short, so that a small call never waits long
// behind bulk data. All bulk writers take turns at one window.
type credit struct {
	turn  chan struct{} // held by the one bulk writer that is next
	freed chan struct{}

	mu          sync.Mutex
	sent, acked uint64
	window      window
	marks       []mark
	due         time.Time // of the next piece
}

// A mark times one piece until it is acknowledged.
type mark struct {
	end      uint64
	inFlight uint64
	at       time.Time
}

func newCredit() *credit {
	return &credit{turn: make(chan struct{}, 1), freed: make(chan struct{}, 1), window: newWindow()}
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
		room, piece, early := float64(c.sent-c.acked) < c.window.size, c.window.piece(), time.Until(c.due)
		c.mu.Unlock()
		if room && early <= 0 {
			return piece, done, nil
		}
		var due <-chan time.Time
		if room {
			due = time.After(early)
		}
		select {
		case <-due:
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
	if size >= minPiece {
		now := time.Now()
		c.marks = append(c.marks, mark{c.sent, c.sent - c.acked, now})
		ahead := max(c.due.Sub(now), -catchUp)
		// Small messages leave before they are due. Their spacings must not add up, or bulk data would wait on an empty link.
		c.due = now.Add(max(ahead, min(ahead, 0)+c.window.spacing(size)))
	}
	return c.sent - c.acked
}

// oppose notes that a piece has come from the other end.
func (c *credit) oppose() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.window.opposedAt = time.Now()
}

func (c *credit) acknowledge(total uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.acked = min(max(c.acked, total), c.sent)
	for len(c.marks) > 0 && c.marks[0].end <= c.acked {
		c.window.observe(max(time.Since(c.marks[0].at), time.Microsecond), float64(c.marks[0].inFlight))
		c.marks = c.marks[1:]
	}
	select {
	case c.freed <- struct{}{}:
	default:
	}
}
