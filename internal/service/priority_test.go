package service

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
	"comstar/internal/service/journal"
	"comstar/internal/service/schedule"
)

func TestPriorities(t *testing.T) {
	// The calls arrive in order, at one instant, and each attempt takes a second.
	for name, c := range map[string]struct{ calls, atOnce, inAll string }{
		"P0 needs no slot":               {"feed set alarm", "feed alarm", "feed alarm set"},
		"P0 preempts in another service": {"shed/sync alarm", "sync alarm", "sync alarm sync"},
		"P1 preempts P2":                 {"sync set", "sync set", "sync set sync"},
		"P1 leaves another service's P2": {"shed/sync set", "sync set", "sync set"},
		"P1 passes queued P2":            {"feed sync set", "feed", "feed set sync"},
		"an unsafe P2 runs on":           {"bill set alarm", "bill alarm", "bill alarm set"},
	} {
		inHouse(t, name, func(t *testing.T, h *house) {
			h.set(takes(time.Second), nil)
			check := func(want string) {
				var methods []string
				for _, attempt := range h.seen() {
					methods = append(methods, attempt.Method.Name)
				}
				if got := strings.Join(methods, " "); got != want {
					t.Errorf("the device saw %q, want %q", got, want)
				}
			}
			var answers []<-chan answer
			for call := range strings.FieldsSeq(c.calls) {
				r := request{method: call}
				if service, method, ok := strings.Cut(call, "/"); ok {
					r = request{service: service, method: method}
				}
				answers = append(answers, h.begin(r))
			}
			check(c.atOnce)
			for _, done := range answers {
				if a := <-done; a.Code != success {
					t.Errorf("a caller got %s: %s", a.Code, a.Message)
				}
			}
			check(c.inAll)
		})
	}
	inHouse(t, "a full queue refuses its own priority alone", func(t *testing.T, h *house) {
		h.set(takes(time.Hour), nil)
		for range schedule.MaxQueued + 1 {
			h.begin(request{method: "sync", patience: time.Minute})
		}
		h.expect(request{method: "sync"}, tool.Unavailable, 1)
		h.expect(request{method: "sync", arguments: `{"priority":"P0"}`}, tool.InvalidParams, 1)
		h.set(func(ctx context.Context, r driver.Request) error {
			if r.Method.Name == "alarm" {
				return nil
			}
			return takes(time.Hour)(ctx, r)
		}, nil)
		if a := h.call(request{method: "alarm"}); a.Code != success {
			t.Errorf("the alarm gave %s", a.Message)
		}
		time.Sleep(time.Minute)
	})
}

// BenchmarkUrgentStart times a journalled P0 from its call to its driver, while P2 work
// fills the slots and the queue. Brief work also keeps the journal busy.
func BenchmarkUrgentStart(b *testing.B) {
	for _, work := range []time.Duration{time.Second, time.Millisecond} {
		b.Run(fmt.Sprint("work=", work), func(b *testing.B) { urgentStart(b, work) })
	}
}

// addHistory gives the journal's upkeep something to look through.
func addHistory(b *testing.B, j *journal.Journal, size int) {
	const writers = 100
	var writing sync.WaitGroup
	for range writers {
		writing.Go(func() {
			for range size / writers {
				id := rand.Text()
				if err := j.Save(journal.Operation{ID: id, State: journal.Committed}, id); err != nil {
					b.Error(err)
				}
			}
		})
	}
	writing.Wait()
}

func urgentStart(b *testing.B, work time.Duration) {
	h := newHouse(b, 4)
	addHistory(b, h.Journal(), 10_000)
	started := make(chan time.Time, 1)
	h.set(func(ctx context.Context, r driver.Request) error {
		if r.Method.Name != "alarm" {
			return takes(work)(ctx, r)
		}
		started <- time.Now()
		return nil
	}, nil)
	ctx, stop := context.WithCancel(b.Context())
	var refused atomic.Int64
	var background sync.WaitGroup
	defer background.Wait()
	defer h.set(nil, nil)
	defer stop()
	for range schedule.MaxQueued + h.slots {
		background.Go(func() {
			for ctx.Err() == nil {
				if h.call(request{method: "sync"}).Code != success {
					refused.Add(1)
					time.Sleep(time.Millisecond) // a client waits for the network, where this loop would hold a core for 10 ms
				}
			}
		})
	}
	var waits []time.Duration
	for b.Loop() {
		time.Sleep(5 * time.Millisecond)
		began := time.Now()
		if a := h.call(request{method: "alarm", arguments: fmt.Sprintf(`{"idempotency_key":"%d"}`, len(waits))}); a.Code != success {
			b.Fatal(a.Message)
		}
		waits = append(waits, (<-started).Sub(began))
	}
	slices.Sort(waits)
	b.ReportMetric(float64(len(h.seen()))/float64(len(waits)), "attempts/op") // how busy it was
	b.ReportMetric(float64(refused.Load())/float64(len(waits)), "refusals/op")
	b.ReportMetric(waits[len(waits)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(waits[len(waits)*99/100].Seconds()*1000, "p99-ms")
}

// BenchmarkJournalledCall is also for counting syncs, under strace.
func BenchmarkJournalledCall(b *testing.B) {
	for _, callers := range []int{1, 64} {
		b.Run(fmt.Sprint("callers=", callers), func(b *testing.B) {
			h := newHouse(b, callers)
			var calls sync.WaitGroup
			for first := range callers {
				calls.Go(func() {
					for i := first; i < b.N; i += callers {
						if a := h.call(request{arguments: fmt.Sprintf(`{"grams":%d,"idempotency_key":"%[1]d"}`, i)}); a.Code != success {
							b.Error(a.Message)
						}
					}
				})
			}
			calls.Wait()
		})
	}
}
