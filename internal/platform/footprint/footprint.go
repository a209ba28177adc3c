// Package footprint watches and paces what this process uses of the Go runtime, so that a leak shows from outside.
package footprint

import (
	"runtime"
	"runtime/metrics"
)

// Runtime is one reading.
type Runtime struct {
	Goroutines int    `json:"goroutines"`
	HeapBytes  uint64 `json:"heapBytes"` // that the last collection found in use; 0 before the first
}

// Read takes a reading, without stopping the program.
func Read() Runtime {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	return Runtime{Goroutines: runtime.NumGoroutine(), HeapBytes: live[0].Value.Uint64()}
}
