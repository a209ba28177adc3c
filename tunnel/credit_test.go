package tunnel

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"testing"
	"time"
)

func TestSmallExchangesPassBulk(t *testing.T) {
	for _, toTerminal := range []bool{false, true} {
		t.Run(fmt.Sprint("toTerminal=", toTerminal), func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				const rate = 10_000_000
				r.Shape(rate, 20*time.Millisecond)
				hub, _ := r.connect(r.client())
				p99 := func() time.Duration {
					times := make([]time.Duration, 200)
					for i := range times {
						times[i] = exchange(t, hub, 300, 300)
					}
					slices.Sort(times)
					return times[197]
				}
				idle := p99()
				moved, began := r.fill(hub, toTerminal), time.Now()
				busy := p99()
				share := float64(moved.Load()) * 8 / time.Since(began).Seconds() / rate
				t.Logf("p99 idle %s, busy %s; bulk has %.1f%% of the link", idle, busy, 100*share)
				if busy > 2*idle || share < 0.9 {
					t.Error("want at most twice idle, and at least 90%")
				}
			})
		})
	}
}

func TestBulkFollowsAChangeOfRoute(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		const rate = 4_000_000
		r.Shape(rate, 2*time.Millisecond)
		hub, _ := r.connect(r.client())
		exchange(t, hub, 0, 200_000)
		r.Shape(rate, 50*time.Millisecond)
		moved := r.fill(hub, false)
		time.Sleep(baseAge + 5*time.Second)
		moved.Store(0)
		time.Sleep(5 * time.Second)
		if share := float64(moved.Load()) * 8 / 5 / rate; share < 0.9 {
			t.Errorf("bulk has %.0f%% of the link", 100*share)
		}
	})
}

func TestAStalledReaderHoldsUpNoOtherStream(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.Shape(10_000_000, 20*time.Millisecond)
		hub, _ := r.connect(r.client())
		alone := exchange(t, hub, 0, 1<<20)
		stalled := ask(hub, 0, 1<<20)
		for range 7 {
			ask(hub, 0, 1<<20)
		}
		time.Sleep(time.Minute)
		if beside := exchange(t, hub, 0, 1<<20); beside > alone*11/10 {
			t.Errorf("%s alone, %s beside stalled readers", alone, beside)
		}
		if n, err := io.Copy(io.Discard, stalled); n != 1<<20 {
			t.Errorf("the stalled stream gave %d bytes: %v", n, err)
		}
	})
}

func TestAVeryLargeWriteArrivesWhole(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		terminal := must(r.client().Connect(t.Context(), r.pairing))
		defer terminal.Close()
		near, far := must((<-r.links).Dial()), must(terminal.Accept())
		sent := make([]byte, 2*maxBacklog)
		_, _ = rand.Read(sent)
		r.running.Go(func() {
			_, _ = far.Write(sent)
			_ = far.Close()
		})
		if got := must(io.ReadAll(near)); !bytes.Equal(got, sent) || terminal.Context().Err() != nil {
			t.Errorf("got %d of %d bytes; link %v", len(got), len(sent), terminal.Context().Err())
		}
	})
}
