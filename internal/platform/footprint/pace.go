package footprint

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// headroom is the garbage that a small heap may gather between collections.
	headroom = 5 << 20
	// A large heap may gather this percentage of itself, or the tight one while large messages pass.
	usualPercent, tightPercent = 15, 8
	// tightFor is how long that lasts after a forced collection, which is how a memory budget shows that they do.
	tightFor = 10 * time.Second
)

// Pace sets the collector's target after each collection, until ctx ends, unless $GOGC is set.
// Go's default lets a heap double, which wastes time on a small hub and memory on
// a large one, whose heap is mostly its terminals' long-lived buffers.
func Pace(ctx context.Context) {
	if os.Getenv("GOGC") == "" {
		pacer{ctx: ctx}.pace()
	}
}

type pacer struct {
	ctx        context.Context
	forced     uint64 // collections so far
	tightUntil time.Time
}

func (p pacer) pace() {
	if p.ctx.Err() != nil {
		return
	}
	forced := []metrics.Sample{{Name: "/gc/cycles/forced:gc-cycles"}}
	metrics.Read(forced)
	if count := forced[0].Value.Uint64(); count != p.forced {
		p.forced, p.tightUntil = count, time.Now().Add(tightFor)
	}
	least := uint64(usualPercent)
	if time.Now().Before(p.tightUntil) {
		least = tightPercent
	}
	debug.SetGCPercent(percentFor(Read().HeapBytes, least))
	runtime.AddCleanup(new(*byte), pacer.pace, p)
}

func percentFor(live, least uint64) int { return int(min(max(100*headroom/max(live, 1), least), 200)) }
