package camera

import (
	"bytes"
	"context"
	"sync"
	"time"

	"comstar/internal/platform/wakeup"
)

// A sighting is a picture, and what is known of its age.
type sighting struct {
	Frame
	scan    []byte    // the pixels' part of JPEG: a frozen camera may still change its metadata
	absent  time.Time // when the camera last showed something else; zero if it never has
	seen    time.Time // when it last showed this
	decodes func() error
}

// A feed is one spell of the camera being on. It keeps only the newest picture.
type feed struct {
	ctx     context.Context
	stop    context.CancelCauseFunc
	done    chan struct{}
	changed *wakeup.Signal
	joined  wakeup.Signal

	mu          sync.Mutex
	newest      sighting
	callers     int
	idle, stall *time.Timer
}

// startFeed returns a feed with one caller. It waits for the previous one, if any, to let go of the device.
func startFeed(c *Camera, previous *feed) *feed {
	f := &feed{done: make(chan struct{}), changed: &c.changed, callers: 1}
	f.ctx, f.stop = context.WithCancelCause(context.Background())
	f.idle = time.AfterFunc(idleAfter, f.stopIfUnused)
	f.stall = time.AfterFunc(stallAfter, func() { f.stop(errSilent) })
	go func() {
		defer close(f.done)
		if previous != nil {
			<-previous.done
		}
		if f.ctx.Err() == nil {
			c.log.Debug("camera on", "camera", c.source.name)
			f.stop(c.source.run(f))
			c.log.Debug("camera off", "camera", c.source.name, "why", context.Cause(f.ctx))
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		f.idle.Stop()
		f.stall.Stop()
		f.newest = sighting{}
	}()
	return f
}

// join reports false if the feed has ended.
func (f *feed) join() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.callers++
	f.joined.Raise()
	return f.ctx.Err() == nil
}

func (f *feed) leave() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.callers--
	if f.ctx.Err() == nil {
		f.idle.Reset(idleAfter)
	}
}

func (f *feed) stopIfUnused() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.callers == 0 {
		f.stop(errClosed)
	}
}

// wanted waits until a caller does, and reports false if the feed ends first.
func (f *feed) wanted() bool {
	for f.ctx.Err() == nil {
		joined := f.joined.Next()
		f.mu.Lock()
		callers := f.callers
		f.mu.Unlock()
		if callers > 0 {
			return true
		}
		select {
		case <-joined:
		case <-f.ctx.Done():
		}
	}
	return false
}

// put takes what the camera shows now, and keeps its bytes.
func (f *feed) put(p picture) {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := time.Now()
	if scan := p.jpeg[p.scanAt:]; !bytes.Equal(scan, f.newest.scan) {
		f.newest = sighting{Frame: Frame{p.jpeg, now}, scan: scan, absent: f.newest.seen, decodes: sync.OnceValue(p.decode)}
	}
	f.newest.seen = now
	f.stall.Reset(stallAfter)
	f.changed.Raise()
}

func (f *feed) latest() sighting {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.newest
}
