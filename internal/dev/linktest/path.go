// Package linktest simulates a network path that can be cut, stalled and slowed:
// a [Proxy] on loopback TCP, or a [Memory] network for testing/synctest.
package linktest

import (
	"bytes"
	"context"
	"math/rand/v2"
	"net"
	"sync"
	"time"

	"comstar/internal/platform/wakeup"
)

const (
	packetSize = 1460
	// queueDepth is how many packets a connection may have queued each way
	// (about 3 MB) before its sender is held back. Nothing is dropped.
	queueDepth = 2048
)

// A path carries connections under conditions that they all share.
type path struct {
	running sync.WaitGroup

	mu      sync.Mutex
	era     context.Context // of the connections since the last cut
	end     context.CancelFunc
	closed  bool
	flowing chan struct{} // closed unless stalled
	stalled bool
	oneWay  bool // a stall holds only what the dialler sends
	bits    int
	delay   time.Duration
	free    [2]time.Time // when each direction will have sent its queue
	jitter  time.Duration
	chance  *rand.Rand
	held    [2]time.Time // until when each direction holds its packets back
}

type packet struct {
	data []byte // nil ends the connection
	due  time.Time
}

func newPath() *path {
	p := &path{flowing: make(chan struct{})}
	close(p.flowing)
	p.era, p.end = context.WithCancel(context.Background())
	return p
}

// Cut closes every present connection. New ones are still accepted.
func (p *path) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.end()
	if !p.closed {
		p.era, p.end = context.WithCancel(context.Background())
	}
}

// Stall holds back all bytes and all closes, on new connections too.
func (p *path) Stall() { p.stall(false) }

// StallDialler is Stall for what the dialling end sends; that end still hears the other.
func (p *path) StallDialler() { p.stall(true) }

func (p *path) stall(oneWay bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.oneWay = oneWay; !p.stalled {
		p.stalled, p.flowing = true, make(chan struct{})
	}
}

// Resume delivers what Stall held back.
func (p *path) Resume() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stalled {
		p.stalled = false
		close(p.flowing)
	}
}

// Shape gives each direction a rate, which all connections share through one
// deep queue, and a delay. Zero turns either off.
func (p *path) Shape(bitsPerSecond int, oneWayDelay time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.bits, p.delay, p.free = bitsPerSecond, oneWayDelay, [2]time.Time{}
}

// Jitter makes packets arrive in bunches, each held back for a random time up to most, as on Wi-Fi.
func (p *path) Jitter(most time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.jitter, p.chance = most, rand.New(rand.NewPCG(1, 1))
}

func (p *path) stop() {
	p.mu.Lock()
	p.closed = true
	p.end()
	p.mu.Unlock()
	p.running.Wait()
}

// carry joins near to what dial returns, and closes both in the end.
func (p *path) carry(near net.Conn, dial func(context.Context) (net.Conn, error)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		_ = near.Close()
		return
	}
	ctx, cancel := context.WithCancel(p.era)
	p.running.Go(func() {
		defer cancel()
		defer near.Close()
		if !p.await(ctx, 0, time.Time{}) {
			return
		}
		far, err := dial(ctx)
		if err != nil {
			return
		}
		var pumps sync.WaitGroup
		for direction, ends := range [2][2]net.Conn{{near, far}, {far, near}} {
			queue := make(chan packet, queueDepth)
			pumps.Go(func() { p.take(ctx, direction, ends[0], queue) })
			pumps.Go(func() { p.deliver(ctx, direction, queue, ends[1]); cancel() })
		}
		<-ctx.Done()
		_, _ = near.Close(), far.Close()
		pumps.Wait()
	})
}

func (p *path) take(ctx context.Context, direction int, from net.Conn, queue chan<- packet) {
	buffer := make([]byte, 32<<10)
	for {
		size := len(buffer)
		p.mu.Lock()
		if p.bits > 0 {
			size = packetSize
		}
		p.mu.Unlock()
		n, err := from.Read(buffer[:size])
		if n == 0 && err == nil {
			continue
		}
		next := packet{due: p.schedule(direction, n)}
		if n > 0 {
			next.data = bytes.Clone(buffer[:n])
		}
		select {
		case queue <- next:
		case <-ctx.Done():
			return
		}
		if n == 0 {
			return
		}
	}
}

// schedule returns when size bytes sent now arrive.
func (p *path) schedule(direction, size int) time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	sent := time.Now()
	if p.bits > 0 {
		if p.free[direction].After(sent) {
			sent = p.free[direction]
		}
		sent = sent.Add(time.Duration(size) * 8 * time.Second / time.Duration(p.bits))
		p.free[direction] = sent
	}
	if p.jitter > 0 {
		if sent.After(p.held[direction]) {
			p.held[direction] = sent.Add(time.Duration(p.chance.Int64N(int64(p.jitter))))
		}
		sent = p.held[direction]
	}
	return sent.Add(p.delay)
}

func (p *path) deliver(ctx context.Context, direction int, queue <-chan packet, to net.Conn) {
	for {
		select {
		case next := <-queue:
			if !p.await(ctx, direction, next.due) || next.data == nil {
				return
			}
			_, _ = to.Write(next.data) // if it has closed, the other direction says so in turn
		case <-ctx.Done():
			return
		}
	}
}

// await waits for due and for the end of any stall; false means that ctx ended first.
func (p *path) await(ctx context.Context, direction int, due time.Time) bool {
	if wait := time.Until(due); wait > 0 {
		wakeup.Sleep(ctx, wait)
	}
	p.mu.Lock()
	flowing, spared := p.flowing, p.oneWay && direction == 1
	p.mu.Unlock()
	if !spared {
		select {
		case <-flowing:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
