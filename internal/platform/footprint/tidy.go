package footprint

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	tidyEvery = 3 * time.Second
	// litter is how much may be allocated before a collection is worth its millisecond or two.
	litter = 256 << 10
)

// Tidy gives garbage back to the system within seconds, until ctx ends. It is for a small heap that is mostly at rest:
// left to itself, Go keeps as much garbage as there is live data, and takes minutes to return what a burst has used.
func Tidy(ctx context.Context) {
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var tidied uint64
	for tick := time.Tick(tidyEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		metrics.Read(allocated)
		if total := allocated[0].Value.Uint64(); total-tidied >= litter {
			debug.FreeOSMemory()
			tidied = total
		}
	}
}
