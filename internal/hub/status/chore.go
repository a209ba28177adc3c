package status

import (
	"context"
	"sync"
	"time"

	"comstar/internal/protocol/health"
)

// A crew runs chores, and can wait for them.
type crew struct {
	ctx  context.Context
	stop context.CancelFunc

	mu      sync.Mutex
	running sync.WaitGroup
}

func (c *crew) run(work func(context.Context)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() == nil {
		c.running.Go(func() { work(c.ctx) })
	}
}

func (c *crew) close() {
	c.mu.Lock()
	c.stop()
	c.mu.Unlock()
	c.running.Wait()
}

// A chore is work that is asked for often and done once at a time. It holds no goroutine in between.
type chore struct {
	crew *crew
	gap  time.Duration // the least time from the end of one run to the start of the next
	work func(context.Context)

	mu      sync.Mutex
	timer   *time.Timer
	due     time.Time // zero if no run is asked for
	ended   time.Time
	running bool
	retries int
}

// within asks for a run after wait, unless an earlier one is due. It does not block.
func (c *chore) within(wait time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if due := time.Now().Add(wait); c.due.IsZero() || due.Before(c.due) {
		c.due = due
		c.armLocked()
	}
}

// ifOlder asks for a run now, unless one is under way or has ended within age.
func (c *chore) ifOlder(age time.Duration) {
	c.mu.Lock()
	stale := !c.running && time.Since(c.ended) > age
	c.mu.Unlock()
	if stale {
		c.within(0)
	}
}

// retry asks for another run of work that left a part in this state. Each waits twice as long as the last.
func (c *chore) retry(state health.State) {
	c.mu.Lock()
	wait := firstRetry << min(c.retries, 16)
	if !state.Bad() {
		c.retries = 0
	}
	c.mu.Unlock()
	switch state {
	case health.Failed:
		c.within(min(wait, lastRetry))
	case health.Warning:
		c.within(min(wait, lastWarningRetry))
	}
}

func (c *chore) armLocked() {
	if c.running || c.due.IsZero() {
		return
	}
	wait := max(time.Until(c.due), c.gap-min(c.gap, time.Since(c.ended)))
	if c.timer == nil {
		c.timer = time.AfterFunc(wait, func() { c.crew.run(c.run) })
	} else {
		c.timer.Reset(wait)
	}
}

func (c *chore) run(ctx context.Context) {
	c.mu.Lock()
	if c.running || c.due.IsZero() { // the timer was set again as it fired
		c.mu.Unlock()
		return
	}
	c.running, c.due = true, time.Time{}
	c.retries++
	c.mu.Unlock()

	c.work(ctx)

	c.mu.Lock()
	defer c.mu.Unlock()
	c.running, c.ended = false, time.Now()
	c.armLocked()
}
