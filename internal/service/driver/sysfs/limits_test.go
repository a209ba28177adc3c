package sysfs_test

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/drivertest"
	"comstar/internal/protocol/tool"
)

func TestReadsAtAndOverTheirCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		service, refused := drivertest.Builtin(t, "iot.sensor"), make(chan error, 17)
		d := drivertest.Open(t, watching(func() error { time.Sleep(time.Second); return nil }), "root: "+board(t), service)
		for _, count := range []int{16, 17} {
			var reads sync.WaitGroup
			for range count {
				reads.Go(func() {
					if _, err := drivertest.Do(t, d, service, "read", `{"sensor":"thermal.cpu"}`); err != nil {
						refused <- err
					}
				})
			}
			reads.Wait()
			if synctest.Wait(); len(refused) != count-16 {
				t.Fatalf("%d of %d reads failed", len(refused), count)
			}
		}
		drivertest.WantFault(t, <-refused, tool.Unavailable)
	})
}
