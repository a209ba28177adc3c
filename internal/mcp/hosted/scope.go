package hosted

import (
	"context"
	"sync"
)

// A scope is a set of goroutines that end together.
type scope struct {
	ctx     context.Context
	end     context.CancelCauseFunc
	mu      sync.Mutex
	running sync.WaitGroup
}

func newScope(parent context.Context) *scope {
	c := &scope{}
	c.ctx, c.end = context.WithCancelCause(parent)
	return c
}

// spawn returns false, having run nothing, once the scope has ended.
func (c *scope) spawn(work func()) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		return false
	}
	c.running.Go(work)
	return true
}

// stop ends the scope and waits for it.
func (c *scope) stop() {
	c.mu.Lock()
	c.end(errStopped)
	c.mu.Unlock()
	c.running.Wait()
}
