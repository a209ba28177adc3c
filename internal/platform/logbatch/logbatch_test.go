package logbatch

import (
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

type writes struct {
	mu   sync.Mutex
	each []string
}

func (w *writes) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.each = append(w.each, string(data))
	return len(data), nil
}

// want takes the writes so far, which must hold these messages in this order.
func (w *writes) want(t *testing.T, count int, messages string) {
	t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	var got string
	for line := range strings.Lines(strings.Join(w.each, "")) {
		_, message, _ := strings.Cut(line, "msg=")
		got += message[:1]
	}
	if len(w.each) != count || got != messages {
		t.Errorf("%d writes of %q, want %d of %q", len(w.each), got, count, messages)
	}
	w.each = nil
}

func TestLinesWaitBrieflyAndKeepTheirOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out, later := &writes{}, MayWait(t.Context())
		log, flush := New(out, nil)
		for range 2 {
			log.InfoContext(later, "a")
			time.Sleep(maxWait - time.Nanosecond)
			log.InfoContext(later, "b")
			out.want(t, 0, "")
			time.Sleep(time.Nanosecond)
			synctest.Wait()
			out.want(t, 1, "ab")
		}

		log.InfoContext(later, "c")
		log.With("room", "hall").WithGroup("call").Info("d")
		out.want(t, 1, "cd")

		log.InfoContext(later, "e")
		flush()
		out.want(t, 1, "e")

		log.InfoContext(later, strings.Repeat("f", maxWaiting-100))
		out.want(t, 0, "")
		log.InfoContext(later, strings.Repeat("g", 100))
		out.want(t, 1, "fg")
	})
}
