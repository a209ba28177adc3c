package footprint

import (
	"runtime"
	"testing"
	"testing/synctest"
	"time"
)

func TestTidyReturnsABurstAndThenRests(t *testing.T) {
	const burst = 16 << 20
	read := func() (stats runtime.MemStats) {
		runtime.ReadMemStats(&stats)
		return stats
	}
	synctest.Test(t, func(t *testing.T) {
		go Tidy(t.Context())
		garbage := make([]byte, burst)
		before := read()
		runtime.KeepAlive(garbage)
		time.Sleep(tidyEvery)
		synctest.Wait()
		after := read()
		if was, is := before.HeapSys-before.HeapReleased, after.HeapSys-after.HeapReleased; is+burst/2 > was {
			t.Errorf("the heap holds %d bytes of the system's, and held %d with the garbage", is, was)
		}
		time.Sleep(time.Minute)
		if more := read().NumForcedGC - after.NumForcedGC; more != 0 {
			t.Errorf("%d collections with nothing to collect", more)
		}
	})
}
