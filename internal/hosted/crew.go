package hosted

import (
	"context"
	"sync"
)

// A crew is a set of goroutines that end together.
type crew struct {
	ctx     context.Context
	end     context.CancelCauseFunc
	mu      sync.Mutex
	running sync.WaitGroup
}

func newCrew(parent context.Context) *crew {
	c := &crew{}
	c.ctx, c.end = context.WithCancelCause(parent)
	return c
}

// spawn returns false, having run nothing, once the crew has ended.
func (c *crew) spawn(work func()) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		return false
	}
	c.running.Go(work)
	return true
}

// stop ends the crew and waits for it.
func (c *crew) stop() {
	c.mu.Lock()
	c.end(errStopped)
	c.mu.Unlock()
	c.running.Wait()
}
