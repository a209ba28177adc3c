package footprint

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// An allowance is the garbage that may gather between collections: the larger of the two, up to twice the heap.
type allowance struct{ bytes, percent uint64 }

var (
	usual = allowance{bytes: 10 << 20, percent: 15}
	tight = allowance{bytes: 5 << 20, percent: 8} // while large messages pass
)

// tightFor is how long that lasts after a forced collection, which is how a memory budget shows that they do.
const tightFor = 10 * time.Second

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
	allowed := usual
	if time.Now().Before(p.tightUntil) {
		allowed = tight
	}
	debug.SetGCPercent(allowed.percentOf(Read().HeapBytes))
	runtime.AddCleanup(new(*byte), pacer.pace, p)
}

func (a allowance) percentOf(live uint64) int {
	return int(min(max(100*a.bytes/max(live, 1), a.percent), 200))
}
