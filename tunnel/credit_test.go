package tunnel

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/must"
)

const ms = time.Millisecond

// exchanges makes small ones for this long, and returns their times in order.
func exchanges(t *testing.T, hub *Link, length time.Duration) (times []time.Duration) {
	for began := time.Now(); time.Since(began) < length; time.Sleep(time.Duration(len(times)%7) * ms) {
		times = append(times, exchange(t, hub, 300, 300))
	}
	slices.Sort(times)
	return times
}

type route struct {
	bits          int
	delay, jitter time.Duration // each way
}

func (r *rig) take(route route) {
	r.Shape(route.bits, route.delay)
	r.Jitter(route.jitter)
}

func TestSmallExchangesPassBulk(t *testing.T) {
	for name, test := range map[string]struct {
		route      route
		former     route // where the bulk data began, if elsewhere
		toTerminal bool
		slowdown   float64 // the slowest exchange beside bulk data ÷ the median without
	}{
		"from the terminal":  {route: route{10e6, 20 * ms, 0}, slowdown: 1.2},
		"to a far terminal":  {route: route{4e6, 40 * ms, 0}, toTerminal: true, slowdown: 1.2},
		"slow":               {route: route{1e6, 20 * ms, 0}, slowdown: 2.5},
		"jittery":            {route: route{5e6, 20 * ms, 10 * ms}, slowdown: 2},
		"Wi-Fi":              {route: route{6e6, ms, 5 * ms}, slowdown: 6},
		"a far longer route": {route: route{2e6, 50 * ms, 0}, former: route{2e6, 10 * ms, 0}, slowdown: 1.6},
		"a faster route":     {route: route{3e6, 40 * ms, 0}, former: route{1e6, 40 * ms, 0}, slowdown: 1.6},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				r.take(test.route)
				hub, _ := r.connect(r.client())
				idle := exchanges(t, hub, time.Second)
				r.take(cmp.Or(test.former, test.route))
				moved := r.fill(hub, test.toTerminal)
				time.Sleep(1500 * ms)
				if test.former != (route{}) {
					r.take(test.route)
					time.Sleep(5 * time.Second)
				}
				moved.Store(0)
				began := time.Now()
				slowdown := slices.Max(exchanges(t, hub, time.Second)).Seconds() / idle[len(idle)/2].Seconds()
				share := float64(moved.Load()) * 8 / time.Since(began).Seconds() / float64(test.route.bits)
				t.Logf("%.2f times as long; bulk has %.1f%% of the link", slowdown, 100*share)
				if slowdown > test.slowdown || share < 0.9 {
					t.Errorf("want at most %g times, and at least 90%%", test.slowdown)
				}
			})
		})
	}
}

func TestBulkBothWaysBuildsNoLongQueue(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.Shape(500e3, 200*ms)
		hub, _ := r.connect(r.client())
		idle := exchange(t, hub, 300, 300)
		r.fill(hub, false)
		r.fill(hub, true)
		time.Sleep(40 * time.Second)
		if busy := slices.Max(exchanges(t, hub, 2*time.Second)); busy > 2*idle {
			t.Errorf("%s idle, %s busy", idle, busy)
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
		terminal := must.Get(r.client().Connect(t.Context(), r.pairing))
		defer terminal.Close()
		near, far := must.Get((<-r.links).Dial()), must.Get(terminal.Accept())
		sent := make([]byte, 2*maxBacklog)
		_, _ = rand.Read(sent)
		r.running.Go(func() {
			_, _ = far.Write(sent)
			_ = far.Close()
		})
		if got := must.Get(io.ReadAll(near)); !bytes.Equal(got, sent) || terminal.Context().Err() != nil {
			t.Errorf("got %d of %d bytes; link %v", len(got), len(sent), terminal.Context().Err())
		}
	})
}

// Messages of up to burst do not wait for their turn, so many may leave at one instant.
func TestACrowdOfSmallMessagesLeavesNoDebtToBulk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCredit()
		for range 256 {
			c.spend(burst)
		}
		time.Sleep(100 * ms)
		c.acknowledge(256 * burst)
		began := time.Now()
		_, done, err := c.wait(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		done()
		if waited := time.Since(began); waited != 0 {
			t.Errorf("bulk data waited %s for an empty link", waited)
		}
	})
}
