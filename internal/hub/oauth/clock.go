package oauth

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"comstar/internal/hub/access"
	"comstar/internal/platform/wakeup"
)

// clockInterval is how much of the clock a crash can lose.
const clockInterval = time.Minute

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

// resumeClock starts the clock no earlier than the last run left it.
func (s *Server) resumeClock() error {
	var reached int64
	if err := s.DB.QueryRow("SELECT coalesce(max(reached), 0) FROM oauth_clock").Scan(&reached); err != nil {
		return fmt.Errorf("read OAuth's clock: %w", err)
	}
	s.storedClock.Store(reached)
	now := s.clock.at(time.UnixMilli(reached), 0)
	if slices.ContainsFunc(s.Tokens.List(), func(t access.Token) bool { return t.OAuth != nil }) {
		s.lastExpiry.Store(now.Add(s.AccessLife).UnixMilli())
	}
	return nil
}

// Run stores the clock for as long as an access token may be alive.
func (s *Server) Run(ctx context.Context) {
	for ctx.Err() == nil {
		wakeup.Sleep(ctx, clockInterval)
		s.storeClock(time.UnixMilli(s.lastExpiry.Load()))
	}
}

// storeClock does nothing if what is stored has reached this expiry. What the disk refuses is tried again the next time.
func (s *Server) storeClock(expiry time.Time) {
	if s.storedClock.Load() >= expiry.UnixMilli() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.clock.now().UnixMilli()
	if _, err := s.DB.Exec("INSERT OR REPLACE INTO oauth_clock VALUES (1, ?)", now); err == nil {
		s.storedClock.Store(now)
	}
}
