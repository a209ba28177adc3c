package oauth

import (
	"sync/atomic"
	"time"
)

// A clock follows the wall clock forwards, but not back, so that setting it back revives no access token.
type clock struct {
	started time.Time
	lead    atomic.Int64 // the most by which the wall clock has been ahead of the running time
}

func (c *clock) now() time.Time {
	now := time.Now()
	return c.at(now.Round(0), now.Sub(c.started))
}

func (c *clock) at(wall time.Time, running time.Duration) time.Time {
	steady := c.started.Round(0).Add(running)
	if lead := int64(wall.Sub(steady)); lead > c.lead.Load() {
		c.lead.Store(lead)
	}
	return steady.Add(time.Duration(c.lead.Load()))
}
