package footprint

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
)

// headroom is the garbage that a small heap may gather between collections.
const headroom = 5 << 20

// Pace sets the collector's target after each collection, until ctx ends, unless $GOGC is set.
// Go's default lets a heap double, which wastes time on a small hub and memory on
// a large one, whose heap is mostly its terminals' long-lived buffers.
func Pace(ctx context.Context) {
	if os.Getenv("GOGC") != "" || ctx.Err() != nil {
		return
	}
	debug.SetGCPercent(percentFor(Read().HeapBytes))
	runtime.AddCleanup(new(*byte), Pace, ctx)
}

func percentFor(live uint64) int { return int(min(max(100*headroom/max(live, 1), 25), 200)) }
