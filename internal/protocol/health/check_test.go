package health

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestHungChecksCostOneLimitARound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stuck := make(chan struct{})
		defer close(stuck)
		var started atomic.Int32
		checks := []Check{One("quick", func(context.Context) Finding { return Good("quick", "") })}
		for range AtOnce + 1 {
			checks = append(checks, Check{Room: "hall", Part: "hung", Run: func(context.Context) []Finding {
				started.Add(1)
				<-stuck
				return nil
			}})
		}
		time.AfterFunc(time.Second, func() {
			if n := started.Load(); n != AtOnce {
				t.Errorf("%d checks are under way", n)
			}
		})
		began := time.Now()
		found := Run(t.Context(), time.Minute, checks)
		if took := time.Since(began); took != 2*(time.Minute+Grace) {
			t.Errorf("it took %s", took)
		}
		if last := found[len(found)-1]; len(found) != len(checks) || found[0].State != OK || last.State != Failed || last.Room != "hall" {
			t.Errorf("%d findings, from %+v to %+v", len(found), found[0], last)
		}
	})
}
