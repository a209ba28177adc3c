// Package camera takes pictures that are known to be of now. Start at [Open].
//
// A dead camera often goes on answering with its last picture, so an answer
// proves nothing. A picture counts only if the camera showed a different one
// within the last three seconds.
package camera

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"comstar/internal/platform/wakeup"
)

const (
	patience   = 3 * time.Second  // of one call to Frame
	maxAge     = 3 * time.Second  // of a picture that Frame returns
	idleAfter  = 5 * time.Second  // without a call, the source is closed
	stallAfter = 10 * time.Second // without a picture, it is closed, to be opened afresh
)

var (
	errSilent = errors.New("no picture came within 3 s; check that the camera is on and can be reached")
	errFrozen = errors.New("the picture is frozen: it has not changed for 3 s; restart the camera")
	errClosed = errors.New("it has been switched off")
)

// A Frame is one picture. Callers share its bytes, and must not change them.
type Frame struct {
	JPEG  []byte
	Taken time.Time // when it first arrived; a slow camera gives two calls the same frame
}

// A Camera may be used from any goroutine.
type Camera struct {
	source  source
	log     *slog.Logger
	changed wakeup.Signal

	mu       sync.Mutex
	feed     *feed // the latest, perhaps ended
	closed   bool
	lastGood time.Time
}

// Open checks the source, as [Check] does. The camera is switched on by the
// first Frame, and off five seconds after the last.
func Open(source string, log *slog.Logger) (*Camera, error) {
	parsed, err := parse(source)
	if err != nil {
		return nil, err
	}
	return &Camera{source: parsed, log: cmp.Or(log, slog.Default())}, nil
}

// Frame returns a picture that decodes and is at most three seconds old. It
// waits at most three seconds for one. Its errors hold no credentials.
func (c *Camera) Frame(ctx context.Context) (Frame, error) {
	frame, err := c.await(ctx)
	if err != nil {
		return Frame{}, fmt.Errorf("read the camera %s: %w", c.source.name, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if frame.Taken.After(c.lastGood) {
		c.lastGood = frame.Taken
	}
	return frame, nil
}

func (c *Camera) await(ctx context.Context) (Frame, error) {
	if err := ctx.Err(); err != nil {
		return Frame{}, err
	}
	asked, deadline := time.Now(), time.After(patience)
	f, err := c.join()
	if err != nil {
		return Frame{}, err
	}
	defer f.leave()
	for problem := errSilent; ; {
		changed := c.changed.Next()
		latest := f.latest()
		switch {
		case latest.seen.Before(asked):
		case time.Since(latest.absent) <= maxAge:
			problem = latest.decodes()
			if problem == nil {
				return latest.Frame, nil
			}
		case latest.seen.After(latest.Taken):
			problem = errFrozen
		}
		select {
		case <-changed:
		case <-f.ctx.Done():
			return Frame{}, context.Cause(f.ctx)
		case <-deadline:
			return Frame{}, problem
		case <-ctx.Done():
			return Frame{}, ctx.Err()
		}
	}
}

// join returns a running feed, which the caller must leave.
func (c *Camera) join() (*feed, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, errClosed
	}
	if c.feed == nil || !c.feed.join() {
		c.feed = startFeed(c, c.feed)
	}
	return c.feed, nil
}

// LastGood is when the newest frame that Frame has returned was taken, or zero.
func (c *Camera) LastGood() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lastGood
}

// Rest returns once the camera is off. Calls in flight fail; a later one switches it on again.
func (c *Camera) Rest() {
	c.mu.Lock()
	f := c.feed
	c.mu.Unlock()
	if f != nil {
		f.stop(errClosed)
		<-f.done
	}
}

// Close is Rest for good.
func (c *Camera) Close() {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.Rest()
}
